from concurrent.futures import ThreadPoolExecutor

import pytest

from modeling_tgdga.summarization.loading import load_pipeline
from support.live_server import run_server
from support.scripted_minutes import build_minutes_pipeline
from support.scripted_pipeline import build_sequence_pipeline


@pytest.fixture(scope="module")
def summarizers(tgdga_directory, memsum_directory):
    return [load_pipeline(tgdga_directory), load_pipeline(memsum_directory)]


@pytest.fixture(scope="module")
def client(summarizers):
    with run_server(summarizers) as client:
        yield client


@pytest.fixture(scope="module")
def scripted_summarizers(tgdga_directory, memsum_directory):
    return [build_minutes_pipeline(tgdga_directory), build_sequence_pipeline(memsum_directory, "Gus will ask.")]


@pytest.fixture(scope="module")
def scripted_client(scripted_summarizers):
    with run_server(scripted_summarizers) as client:
        yield client


@pytest.fixture
def executor():
    with ThreadPoolExecutor(8) as executor:
        yield executor
