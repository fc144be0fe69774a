"""Convert DUC releases to rows with `documents` and `summaries`.

python training/duc_rows.py WORDS RELEASE [RELEASE ...] > rows.jsonl

A release contains `docs/TOPIC/` and `models/`, with DUC's file names: `D30001.M.100.T.A` is a 100-word summary of the
topic `d30001t`. SGML tags in a summary are removed.
"""

import argparse
import json
import re
from pathlib import Path

from modeling_tgdga.readers.cluster_files import read_documents
from modeling_tgdga.readers.formats.duc import find_duc_topics


def iterate_rows(release_directory, word_count):
    summary_paths = sorted(release_directory.glob("models/*"))
    topic_directories = find_duc_topics(release_directory)
    if not topic_directories:
        raise SystemExit(f"{release_directory} has no topic directories under docs/.")
    for topic_directory in topic_directories:
        prefix = re.match(r"d\d+", topic_directory.name.lower())[0] + f".m.{word_count}."
        texts = [path.read_text(encoding="utf-8") for path in summary_paths if path.name.lower().startswith(prefix)]
        if not texts:
            raise SystemExit(f"{release_directory / 'models'} has no file that starts with {prefix.upper()}")
        summaries = [" ".join(re.sub(r"<[^<>]*>", " ", text).split()) for text in texts]
        yield {"id": topic_directory.name, "documents": read_documents([topic_directory]), "summaries": summaries}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("word_count", help="the length of the summaries to use, as the file names spell it")
    parser.add_argument("release_directories", nargs="+", type=Path)
    arguments = parser.parse_args()
    for release_directory in arguments.release_directories:
        for row in iterate_rows(release_directory, arguments.word_count):
            print(json.dumps(row))


if __name__ == "__main__":
    main()
