"""What an operator can set about the pipeline. docs/configuration.md describes each setting."""

from pathlib import Path
from typing import Annotated, ClassVar, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

DEFAULT_KNOWLEDGE = Path("docs/customer_service_template.md")
DEFAULT_ACCOUNTS = Path("data/account_records.xlsx")
MEBIBYTE = 1 << 20


def _workbook_name(path: Path) -> Path:
    if path.suffix.lower() != ".xlsx":
        raise ValueError("must end in .xlsx")
    return path


Domain = Annotated[str, AfterValidator(lambda domain: domain.lower().strip("@. "))]
Workbook = Annotated[Path, AfterValidator(_workbook_name)]


class Section(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False
    )


class KnowledgeSettings(Section):
    matcher: Literal["auto", "lexical"] = "auto"


class DraftSettings(Section):
    template: Path | None = None
    threshold: float = Field(default=1.0, ge=0, le=1)


class HistorySettings(Section):
    content: bool = False
    keep_days: float = Field(default=90, gt=0, le=36_500)
    export_every: float = Field(default=300, gt=0, le=86_400)
    workbook_rows: int = Field(default=10_000, gt=0, lt=1_048_576)


class Limits(Section):
    mail_bytes: int = Field(default=64 * MEBIBYTE, gt=0)
    mails_per_sender_hour: int = Field(default=30, ge=0)
    text_characters: int = Field(default=2_000_000, gt=0)


class PipelineSettings(Section):
    # The service's settings share the file, and a program that only uses the pipeline skips them.
    FOREIGN: ClassVar[tuple[str, ...]] = ("node", "imap", "queues", "smtp", "outbound", "http")

    version: Literal[1] = 1
    knowledge_source: Path | None = None
    knowledge_cache_ttl: float = Field(default=60, ge=0)
    account_data_path: Path | None = Field(
        default_factory=lambda: DEFAULT_ACCOUNTS if DEFAULT_ACCOUNTS.exists() else None
    )
    pipeline_log_path: Workbook | None = Path("data/pipeline_history.xlsx")
    seal_key_path: Path = Path("data/seal.key")
    own_domains: list[Domain] = []
    trusted_authserv_id: str | None = None
    knowledge: KnowledgeSettings = KnowledgeSettings()
    draft: DraftSettings = DraftSettings()
    history: HistorySettings = HistorySettings()
    limits: Limits = Limits()
