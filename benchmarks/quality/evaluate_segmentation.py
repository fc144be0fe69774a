"""Measure the recall of QMSum's topic changes by the section boundaries, and by equally many uniform boundaries.

python benchmarks/quality/evaluate_segmentation.py qmsum/validation.jsonl.gz
"""

import argparse
from pathlib import Path

import numpy as np

from modeling_tgdga.data.loading import DataSet
from modeling_tgdga.nlp.disfluencies import remove_disfluencies
from modeling_tgdga.nlp.segmentation import segment_conversation, split_long_turns

TOLERANCE = 3  # turns


def match_topic_changes(row):
    """For each topic change, yield whether a section boundary and whether a uniform boundary is within tolerance."""
    passages = split_long_turns(row.parse_conversation())
    turns = [remove_disfluencies(passage.turn) for passage in passages]
    section_starts = [section.start for section in segment_conversation(turns).sections]
    end_offsets = np.cumsum([len(str(turn)) for turn in turns])
    uniform_starts = end_offsets.searchsorted(np.linspace(0, end_offsets[-1], len(section_starts), endpoint=False))
    for topic in row.get_value("topics"):
        for first_index, _ in topic["relevant_text_span"]:
            turn_number = int(first_index) + 1
            if turn_number > 1 + TOLERANCE:
                yield [
                    any(abs(passages[start].turn_number - turn_number) <= TOLERANCE for start in starts)
                    for starts in (section_starts, uniform_starts)
                ]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("dataset", type=Path, help="QMSum rows with `dialogue` and `topics`")
    matches = [match for row in DataSet(parser.parse_args().dataset) for match in match_topic_changes(row)]
    section_recall, uniform_recall = np.mean(matches, 0)
    print(f"{len(matches)} topic changes: recall {section_recall:.0%}, and {uniform_recall:.0%} for uniform boundaries")


if __name__ == "__main__":
    main()
