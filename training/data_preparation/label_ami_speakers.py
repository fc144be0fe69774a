"""Replace the letter labels of AMI's speakers by their roles, which its references use.

python training/data_preparation/label_ami_speakers.py ami/test.jsonl.gz > meetings.jsonl
"""

import argparse
import json
from pathlib import Path

from modeling_tgdga.data.loading import DataSet

ROLE_NAMES = {
    "PM": "Project Manager",
    "ME": "Marketing Expert",
    "ID": "Industrial Designer",
    "UI": "User Interface Designer",
}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("dataset", type=Path, help="rows with `dialogue`, `roles` and `summary`")
    for row in DataSet(parser.parse_args().dataset):
        labels = {letter: ROLE_NAMES[role] for letter, role in row.get_value("roles").items()}
        turns = (turn._replace(speaker=labels.get(turn.speaker, turn.speaker)) for turn in row.parse_conversation())
        print(json.dumps({"id": row.id, "dialogue": "\n".join(map(str, turns)), "summary": row.get_value("summary")}))


if __name__ == "__main__":
    main()
