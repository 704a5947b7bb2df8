import pytest
from support.speech_tokenizer import save_tokenizer


@pytest.fixture(scope="package", autouse=True)
def _nothing_is_cached_for_other_tests(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        folder = tmp_path_factory.mktemp("cache")
        patch.setattr("tonewright.export.speech_tokens.cache_dir", lambda: folder)
        yield


@pytest.fixture(scope="package")
def tokenizer(tmp_path_factory):
    return save_tokenizer(tmp_path_factory.mktemp("tokenizer") / "tokenizer.onnx")
