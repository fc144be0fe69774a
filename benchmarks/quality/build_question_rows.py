"""Write one row for each question of a file of meetings, for `tgdga summarize`.

python benchmarks/quality/build_question_rows.py benchmarks/quality/data/meetings.jsonl > questions.jsonl

Each row's `answer` is the reference, or null if the meeting holds none.
"""

import json
import sys
from pathlib import Path

from modeling_tgdga.data.loading import DataSet

if __name__ == "__main__":
    for row in DataSet(Path(sys.argv[1])):
        for number, question in enumerate(row.fields["questions"], 1):
            print(json.dumps({"id": f"{row.id}-{number}", "dialogue": row.fields["dialogue"], **question}))
