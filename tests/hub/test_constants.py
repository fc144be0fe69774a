import pytest

from modeling_tgdga.hub import constants
from modeling_tgdga.hub.constants import list_bundled_checkpoints, read_delta_manifest
from modeling_tgdga.publishing.model_card import CardMetadata

DEFAULT_NAMES = {constants.DEFAULT_CONVERSATION_CHECKPOINT, constants.DEFAULT_CLUSTER_CHECKPOINT}


@pytest.fixture(params=sorted(DEFAULT_NAMES.union(list_bundled_checkpoints())))
def name(request):
    return request.param


def test_bundled_manifest_declares_language_and_backbone(name):
    manifest = read_delta_manifest(constants.BUNDLED_DELTAS_DIRECTORY / name)
    assert manifest["model"]["languages"] == ["en"]
    assert manifest["backbone_config"]["model_type"] in ("bart", "t5")
    assert not CardMetadata.from_dict(manifest["card"]).has_unfiltered_topics
