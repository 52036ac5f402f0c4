"""Open what the settings name: the facts and their matcher, the accounts, the model."""

import hashlib
import logging
import os
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from accounts.directory import Directory
from accounts.lookup import AccountLookup
from accounts.sheet import open_accounts
from knowledge.base import Fitter, KnowledgeBase
from knowledge.errors import InputError
from knowledge.live import LiveKnowledge
from knowledge.matching.lexical import LexicalMatcher
from knowledge.sample import SAMPLE_PATH
from knowledge.sources import FileSource, Source, WebSource
from pipeline.facts import ACCOUNT_KEYS, ACCOUNT_TOPICS
from pipeline.gate import RegressionGate
from pipeline.settings import (
    DEFAULT_KNOWLEDGE,
    MEBIBYTE,
    ModelSettings,
    OrderSettings,
    PipelineSettings,
    WebSettings,
)

if TYPE_CHECKING:
    from knowledge.web import WebClient
    from pipeline.model.chat import ChatModel
    from pipeline.model.rewriter import Rewriter
    from pipeline.repairs import RepairFacts

log = logging.getLogger(__name__)

_PROMPT_TOKENS = 600  # the preamble, with room to spare


class KnowledgeParts:
    def __init__(self, settings: PipelineSettings) -> None:
        self._settings = settings
        self._client: WebClient | None = None
        self.source = self._open_source()
        self.lacks_model = False
        self.fit = self._fitter()
        self.is_semantic = self.fit is not LexicalMatcher
        self.build = partial(KnowledgeBase, never_matched=ACCOUNT_KEYS, fit=self.fit)
        mails = settings.knowledge.regression_mails
        self.gate = RegressionGate(mails, settings.limits.text_characters)

    def live(self) -> LiveKnowledge:
        self.gate.mails()  # a wrong name should show now, not at the next change
        copy, ttl = self._copy_of(self.source), self._settings.knowledge_cache_ttl
        return LiveKnowledge(self.source, self.build, self.gate, copy, DEFAULT_KNOWLEDGE, ttl)

    def close(self) -> None:
        if self._client:
            self._client.close()

    def _copy_of(self, source: Source) -> Path:
        name = hashlib.sha256(source.identity.encode(errors="replace")).hexdigest()[:16]
        return self._settings.cache_dir.absolute() / "facts" / f"{name}.json"

    def _open_source(self) -> Source:
        source, settings = self._settings.knowledge_source, self._settings.knowledge
        if source is None:
            own = FileSource(DEFAULT_KNOWLEDGE)
            was_there = DEFAULT_KNOWLEDGE.exists() or os.path.isfile(self._copy_of(own))  # noqa: PTH113 (never raises)
            return own if was_there else FileSource(SAMPLE_PATH)
        if isinstance(source, Path):
            return FileSource(source)
        self._client = _client(str(source), settings, settings.max_bytes, follow_redirects=True)
        return WebSource(str(source), self._client, settings.timeout)

    def _fitter(self) -> Fitter:
        settings = self._settings.knowledge
        if settings.matcher == "lexical":
            return LexicalMatcher
        from knowledge.embeddings import SentenceModel
        from knowledge.matching.semantic import SemanticMatcher
        from knowledge.matching.vectors import VectorCache

        try:
            model = SentenceModel(settings.model_path or settings.model)
        except InputError as error:
            if settings.matcher == "semantic":
                raise
            log.warning("%s; facts are chosen by the lexical matcher, which finds fewer", error)
            self.lacks_model = True
            return LexicalMatcher
        copy = self._copy_of(self.source)
        vectors = VectorCache(model, copy.parent.with_name("vectors"), copy.stem)
        has_accounts = self._settings.account_data_path or self._settings.accounts.url
        topics = ACCOUNT_TOPICS if has_accounts else ()
        return lambda entries: SemanticMatcher(entries, vectors, settings.threshold, topics)


def open_directory(settings: PipelineSettings) -> Directory:
    path, given, lookup = settings.account_data_path, settings.accounts, None
    sheet = open_accounts(path.absolute()) if path else None
    if url := given.url:
        client = _client(url, given, MEBIBYTE)
        lookup = AccountLookup(
            url, client, given.record, given.fields, given.timeout, given.cache_ttl
        )
    return Directory(sheet, lookup)


def open_rewriter(settings: ModelSettings) -> "Rewriter | None":
    context = _PROMPT_TOKENS + settings.max_characters  # the mail twice, at two signs a token
    if settings.rewrite == "never" or not (model := open_model(settings, context)):
        return None
    from pipeline.model.rewriter import Rewriter

    return Rewriter(model, settings)


def open_repairs(settings: OrderSettings) -> "RepairFacts | None":
    if not settings.database:
        return None
    from pipeline.repairs import RepairFacts

    return RepairFacts(settings)


def open_model(settings: ModelSettings, context: int) -> "ChatModel | None":
    if settings.path:
        from pipeline.model.local import LocalModel

        return LocalModel(settings.path.absolute(), settings.threads, settings.gpu_layers, context)
    if settings.url:
        from pipeline.model.server import ServedModel

        client = _client(str(settings.url), settings, MEBIBYTE)
        return ServedModel(str(settings.url), client, settings.name, settings.parallel)
    return None


def _client(
    url: str, settings: WebSettings, max_bytes: int, follow_redirects: bool = False
) -> "WebClient":
    from knowledge.web import WebClient

    token = settings.token.get_secret_value() if settings.token else None
    return WebClient(url, token, settings.ca_file, max_bytes, follow_redirects)
