import pytest

from pipeline.forward import Stamp, build_message


@pytest.fixture
def decide(pipeline):
    return lambda raw: pipeline.decide(pipeline.read(raw).inquiry)


@pytest.fixture
def queued(pipeline):
    def build(raw):
        read = pipeline.read(raw)
        stamp = Stamp("<a/1/1>", renew_message_id=False, send_as={})
        return build_message(pipeline, read, pipeline.decide(read.inquiry), stamp)[1]

    return build
