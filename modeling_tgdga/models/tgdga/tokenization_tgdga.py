"""The tokenizer of TGDGA, which also produces the ids from which the model builds its graph."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ...nlp.minutes_format import escape_delimiters
from ...nlp.normalization import normalize_for_model
from ...nlp.topic_model import TOPIC_WORD_PATTERN, Topics, TopicTable, fit_topics
from ...schema.conversation import Conversation, ConversationInput, Turn, get_speakers
from ..tokenization_utils import SummarizerTokenizer, join_turns, normalize_turns
from .configuration_tgdga import TGDGAConfig


class TGDGATokenizer(SummarizerTokenizer[ConversationInput]):
    """Encodes conversations, with the utterance, the speaker and the topic word of each token.

    All three ids count from 1 in order of appearance within a conversation. 0 means none.

    Args:
        topics: the words and word probabilities of each LDA topic. They are saved in `tokenizer_config.json`.
        number_turns: whether each turn starts with its number, as in `[1] Ana: Hi`, so that a model can cite it. The
            characters `[`, `]` and `|` of the input then become `(`, `)` and `/`, and `text_pair` takes a question.
    """

    input_types = (Conversation,)
    structure_names = ("utterance_ids", "speaker_ids", "topic_ids")
    model_input_names = ["input_ids", "attention_mask", *structure_names]
    max_input_tokens = TGDGAConfig.max_input_tokens

    def __init__(self, *args: Any, topics: Topics = (), number_turns: bool = False, **kwargs: Any) -> None:
        self.topics: Topics = list(topics)
        self.number_turns = number_turns
        self._topic_table = TopicTable(self.topics)
        super().__init__(*args, **self.init_options, **kwargs)

    @property
    def init_options(self) -> dict[str, Any]:
        return {"topics": self.topics} | ({"number_turns": True} if self.number_turns else {})

    def fit_topics(
        self,
        conversations: Iterable[ConversationInput],
        num_topics: int = 50,
        words_per_topic: int = 100,
        seed: int = 0,
    ) -> None:
        """Replace the topic table with one that is fitted by LDA.

        The table is saved with the tokenizer, so it holds only words that occur in at least 20 distinct conversations.
        It is empty if there are none.

        Args:
            conversations: the training conversations, parsed or not.
            num_topics: the number of topics.
            words_per_topic: the maximum number of words to store per topic.
            seed: the random seed of LDA.

        Raises:
            InputError: if a conversation cannot be parsed.
        """
        self.topics = fit_topics(map(normalize_turns, conversations), num_topics, words_per_topic, seed)
        self._topic_table = TopicTable(self.topics)

    def topic_words(self, conversation: ConversationInput) -> list[str]:
        """List the topic words of a conversation.

        Args:
            conversation: one conversation, parsed or not.

        Returns:
            The lowercase words in order of appearance. The word at index `i` has the topic id `i + 1`.

        Raises:
            InputError: if `conversation` cannot be parsed.
        """
        return self._topic_table.find_topic_words(normalize_turns(conversation))

    def render_input(self, value: ConversationInput) -> tuple[str, np.ndarray]:
        turns = normalize_turns(value)
        if self.number_turns:
            turns = [Turn(escape_delimiters(turn.speaker), escape_delimiters(turn.text)) for turn in turns]
        lines = [f"[{number}] {turn}" if self.number_turns else str(turn) for number, turn in enumerate(turns, 1)]
        text = join_turns(lines)
        speaker_ids = {speaker: speaker_id for speaker_id, speaker in enumerate(get_speakers(turns), 1)}
        topic_ids = {word: topic_id for topic_id, word in enumerate(self._topic_table.find_topic_words(turns), 1)}
        character_ids = np.zeros((len(self.structure_names), 1 + len(text)), dtype=np.int64)
        start = 1
        for utterance_id, (turn, line) in enumerate(zip(turns, lines, strict=True), 1):
            end = start + len(line) + 2  # A line has a leading space and a trailing newline.
            character_ids[0, start:end] = utterance_id
            character_ids[1, start:end] = speaker_ids.get(turn.speaker, 0)
            text_start = end - 1 - len(turn.text)
            for match in TOPIC_WORD_PATTERN.finditer(turn.text):
                topic_id = topic_ids.get(match[0].lower(), 0)
                character_ids[2, text_start + match.start() : text_start + match.end()] = topic_id
            start = end
        return text, character_ids

    def render_question(self, question: str) -> str:
        if not self.number_turns:
            return super().render_question(question)
        return " Question: " + escape_delimiters(normalize_for_model(question))
