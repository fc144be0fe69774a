"""Decoder steps in which all beams of an input share one key-value cache."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from ..models.layers.copy_distribution import PointerOutput
from ..models.modeling_utils import SourceOutput, SummarizerModel
from .cached_decoder import CachedDecoder


class BeamDecoder:
    """Runs the decoder with the beams of an input on the sequence axis.

    A mask restricts each beam to the cache entries of its ancestors. Cross-attention keys are therefore computed once
    per input rather than per beam, and no cache is ever reordered. An entry that is no longer an ancestor of any beam
    is reused, so the cache stays about as long as one beam.

    Args:
        model: provides the target embeddings and the output distribution.
        decoder: the decoder layers and their caches.
        sources: the encoder output of each input, without padding or a batch axis.
        beam_count: the number of beams per input.
    """

    def __init__(
        self, model: SummarizerModel, decoder: CachedDecoder, sources: Sequence[SourceOutput], beam_count: int
    ) -> None:
        self.model = model
        self.decoder = decoder
        self.beam_count = beam_count
        self.source_class = type(sources[0])
        self.source_fields = {  # [batch * beams, ...]
            name: _stack_rows([source[name] for source in sources]).repeat_interleave(beam_count, 0)
            for name in sources[0]
            if name != "last_hidden_state"
        }
        source_mask = self.source_fields["source_mask"][::beam_count]
        batch_size, source_length = source_mask.shape
        self.ancestor_mask = source_mask.new_zeros(batch_size, beam_count, decoder.entry_count)
        self.coverage = torch.zeros(batch_size * beam_count, source_length, device=source_mask.device)
        self.position = -1
        self.beams_are_identical = True

    def decode_tokens(self, token_ids: Tensor) -> None:
        """Advance by the latest token of each beam, `[batch, beams]`."""
        batch_size = len(token_ids)
        self.position += 1
        self.token_ids = token_ids.reshape(-1, 1)
        # Until the beams of an input diverge, only the first is computed.
        self.beams_are_identical = self.beams_are_identical and bool((token_ids == token_ids[:, :1]).all())
        computed_beam_count = 1 if self.beams_are_identical else self.beam_count
        repeat_count = self.beam_count // computed_beam_count
        entries = self._allocate_entries(computed_beam_count).flatten()
        embeddings = self.model.embed_targets(self.token_ids, self.position, self.source_class(**self.source_fields))
        hidden_states = self.decoder.decode_tokens(
            embeddings[::repeat_count, 0],
            [computed_beam_count] * batch_size,
            torch.full_like(entries, self.position),
            entries,
            self.ancestor_mask[:, :computed_beam_count].flatten(0, 1),
        )
        self.hidden_states = hidden_states.repeat_interleave(repeat_count, 0)[:, None]

    def predict_tokens(self, inputs: slice) -> tuple[Tensor, PointerOutput | None]:
        """Return `[inputs * beams, vocab]` log-probabilities. It updates coverage: call it once per input and step."""
        rows = slice(inputs.start * self.beam_count, inputs.stop * self.beam_count)
        source = self.source_class(**{name: field[rows] for name, field in self.source_fields.items()})
        scores, pointer_output = self.model.predict_log_probs(
            self.hidden_states[rows],
            self.token_ids[rows],
            self.position,
            source,
            self.coverage[rows],
            backbone=self.decoder.backbone,
        )
        if pointer_output is not None:
            self.coverage[rows] = pointer_output.coverage
        return scores[:, 0], pointer_output

    def reorder_beams(self, parent_beams: Tensor) -> None:
        """Make each beam continue the beam of the same input whose index is in `[batch, beams]`."""
        rows = torch.arange(len(parent_beams), device=parent_beams.device)[:, None]
        self.ancestor_mask = self.ancestor_mask[rows, parent_beams]
        self.coverage = self.coverage[(rows * self.beam_count + parent_beams).flatten()]

    def select_inputs(self, rows: list[int]) -> None:
        """Retain only `rows`, the result of `plan_retained_rows`."""
        self.decoder.select_inputs(rows)
        beam_count = self.beam_count
        for new_row, old_row in enumerate(rows):
            if new_row != old_row:
                for field in self.source_fields.values():
                    field_by_input = field.unflatten(0, (-1, beam_count))
                    field_by_input[new_row] = field_by_input[old_row]
        self.source_fields = {name: field[: len(rows) * beam_count] for name, field in self.source_fields.items()}
        self.ancestor_mask = self.ancestor_mask[rows]
        self.coverage = self.coverage.unflatten(0, (-1, beam_count))[rows].flatten(0, 1)

    def _allocate_entries(self, count: int) -> Tensor:
        """Mark the first `count` free entries of each row as ancestors of its beams, and return `[batch, count]`."""
        self.decoder.reserve_entries(int(self.ancestor_mask.any(1).sum(-1).max()) + count)
        added_entry_count = self.decoder.entry_count - self.ancestor_mask.shape[2]
        self.ancestor_mask = torch.nn.functional.pad(self.ancestor_mask, (0, added_entry_count))
        entries = self.ancestor_mask.any(1).byte().argsort(stable=True)[:, :count]
        self.ancestor_mask.scatter_(2, entries.expand(-1, self.beam_count)[..., None], True)
        return entries


def _stack_rows(rows: list[Tensor]) -> Tensor:
    return pad_sequence(rows, batch_first=True) if rows[0].ndim else torch.stack(rows)
