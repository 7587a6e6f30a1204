"""Settings, read from FEWLABELS_* variables."""

import os
import re
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import (
    Field,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationError,
    ValidationInfo,
    field_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from fewlabels_core.catalog import POOL_ENCODERS
from fewlabels_core.errors import InvalidInput

SMALL_BACKBONE = "timm/resnet18.a1_in1k"
# What projects call the installation's encoder, and the vectors that they upload.
DEFAULT, VECTORS = "default", "vectors"
# And its two encoders of texts.
SENTENCE, MULTILINGUAL = "sentence", "multilingual"
_SCHEMES = {
    "database_url": ("postgresql", "postgres", "postgresql+psycopg"),
    "broker_url": ("redis", "rediss"),
}


def _user_cache() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "fewlabels"


def model_name(name_or_folder: str) -> str:
    """A folder's path is nobody else's business."""
    is_folder = name_or_folder.startswith(("/", "~", "."))
    return Path(name_or_folder).name if is_folder else name_or_folder


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="FEWLABELS_", env_ignore_empty=True, use_attribute_docstrings=True
    )

    data_dir: Path = Path("fewlabels-data")
    """The data folder, as `--data` names it."""
    cache_dir: Path = Field(default_factory=_user_cache)
    """Downloaded models and other caches. Follows `XDG_CACHE_HOME`."""
    encoder: str = "facebook/dinov2-small"
    """The transformers or timm model that embeds images, unless a project chooses others."""
    encoders: Annotated[list[str], NoDecode] = []
    """More models that projects may choose as encoders, beside the backbones."""
    backbones: Annotated[list[str], NoDecode] = [SMALL_BACKBONE]
    """The models that training may start from."""
    text_encoder: str = "google/siglip2-base-patch16-224"
    """The SigLIP model for projects with text search."""
    sentence_encoder: str = "sentence-transformers/all-MiniLM-L6-v2"
    """The model that embeds texts, unless a project chooses others."""
    multilingual_encoder: str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    """The model that a text project gets by choosing `multilingual`."""
    language_models: Annotated[list[str], NoDecode] = [
        "google-bert/bert-base-uncased",
        "openai-community/gpt2",
        "google-t5/t5-small",
    ]
    """More models that text projects may choose as encoders, or train."""
    translation_models: Annotated[list[str], NoDecode, Field(min_length=2, max_length=2)] = [
        "google-t5/t5-small=translate English to German:",
        "google/flan-t5-base=translate German to English:",
    ]
    """For back-translation: the model there and the model back, each as MODEL or MODEL=PROMPT."""
    device: str = "auto"
    """`auto`, `cpu`, `cuda`, `cuda:N` or `mps`."""

    database_url: SecretStr | None = None
    """PostgreSQL's URL. Without it, SQLite."""
    broker_url: SecretStr | None = None
    """`redis://`, or `rediss://` for TLS. Without it, files in the data folder."""
    s3_url: str | None = Field(default=None, pattern=r"^s3://[^/]+")
    """`s3://BUCKET/PREFIX`. Without it, the data folder."""
    s3_endpoint: str | None = Field(default=None, pattern=r"^https?://[^/]+")
    """An S3-compatible server, if not Amazon's."""
    s3_region: str = "us-east-1"
    """The bucket's region."""
    s3_access_key: str | None = None
    """Needed with S3, also to read images under a prefix. Instance roles are not used."""
    s3_secret_key: SecretStr | None = Field(default=None, validate_default=True)
    """Needed with S3."""
    s3_cache_bytes: PositiveInt = 20 * 2**30
    """The cap on each host's local copies of features, weights and archives."""

    log_format: Literal["text", "json"] = "text"
    """`text`, or `json` for JSON lines."""
    metrics_token: SecretStr | None = None
    """A token that may read `/metrics`."""
    trusted_proxies: Annotated[list[str], NoDecode] = []
    """The addresses or networks whose `X-Forwarded-*` headers count."""
    admin_token: SecretStr | None = None
    """Seeds an admin's token at the start."""
    public_url: str | None = Field(default=None, pattern=r"^https?://[^/]+/?$")
    """The address in invitations, such as `https://labels.example.org`."""
    allowed_hosts: Annotated[list[str], NoDecode] = []
    """More host names to answer to."""
    webhook_hosts: Annotated[list[str], NoDecode] = []
    """Where webhooks may go, as HOST or HOST:PORT. Without any, they are off."""

    lease_seconds: PositiveFloat = 600
    """How long a leased image is kept from others."""
    lease_idle_seconds: PositiveFloat = 30
    """How long after it was leased or renewed an image may go to someone who has nothing else to do."""
    worker_timeout_seconds: PositiveFloat = 15
    """How long a worker may be silent before its job is given away."""
    checkpoint_seconds: PositiveFloat = 30
    """How much training a crash can lose."""
    kept_models: PositiveInt = 20
    """How many trained models keep their weights."""
    rendition_cache_bytes: PositiveInt = 2 * 2**30
    """The cap on smaller copies of large photos."""

    max_image_bytes: PositiveInt = 256 * 2**20
    """The size of one image's file."""
    max_image_pixels: PositiveInt = 200_000_000
    """The pixels of one image."""
    max_text_length: PositiveInt = 200_000
    """The characters of one text."""
    max_upload_bytes: PositiveInt = 64 * 2**30
    """The size of a request, and so an archive."""
    max_files_per_request: PositiveInt = 1000
    """The files in one request."""
    max_unpacked_bytes: PositiveInt = 256 * 2**30
    """The size of an archive's contents."""
    max_label_file_bytes: PositiveInt = 2**30
    """The size of a file of labels, fields or vectors, and of an unpacked workbook."""

    def usual_encoder(self, media: str) -> str:
        return self.sentence_encoder if media == "text" else self.encoder

    @property
    def offered_encoders(self) -> dict[str, str]:
        """From the name that a project gives to the model's name or folder."""
        others = {
            model_name(each): each for each in (*self.backbones, *self.encoders) if each != self.encoder
        }
        return {DEFAULT: self.encoder} | {name: each for name, each in others.items() if name != DEFAULT}

    @property
    def offered_text_encoders(self) -> dict[str, str]:
        """The same for texts, without the encoders that are fitted on a pool."""
        others = {model_name(each): each for each in self.language_models}
        return {SENTENCE: self.sentence_encoder, MULTILINGUAL: self.multilingual_encoder} | others

    @field_validator("encoders", "language_models")
    @classmethod
    def _check_names(cls, encoders: list[str]) -> list[str]:
        names = [
            DEFAULT,
            VECTORS,
            SENTENCE,
            MULTILINGUAL,
            *POOL_ENCODERS,
            *map(model_name, dict.fromkeys(encoders)),
        ]
        if taken := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"projects know a folder by its name, and {taken[0]!r} is taken; rename it")
        return encoders

    @field_validator("database_url", "broker_url")
    @classmethod
    def _check_address(cls, url: SecretStr | None, field: ValidationInfo) -> SecretStr | None:
        schemes = _SCHEMES[str(field.field_name)]
        if url is not None:
            parts = urlsplit(url.get_secret_value())
            try:
                is_sound = parts.scheme in schemes and parts.port != 0
            except ValueError:
                is_sound = False
            if not is_sound:
                raise ValueError(f"write it as {schemes[0]}://USER:PASSWORD@HOST:PORT/DATABASE, URL-encoded")
        return url

    @field_validator("webhook_hosts")
    @classmethod
    def _check_hosts(cls, hosts: list[str]) -> list[str]:
        if bad := [host for host in hosts if not re.fullmatch(r"([\w.-]+|\[[\da-f:.]+\])(:\d{1,5})?", host)]:
            raise ValueError(f"write each as HOST or HOST:PORT, not as {bad[0]!r}")
        return hosts

    @field_validator("s3_secret_key")
    @classmethod
    def _check_keys(cls, secret: SecretStr | None, field: ValidationInfo) -> SecretStr | None:
        if field.data.get("s3_url") and not (secret and field.data.get("s3_access_key")):
            raise ValueError("FEWLABELS_S3_URL needs it, and FEWLABELS_S3_ACCESS_KEY")
        return secret

    @field_validator(
        "allowed_hosts",
        "backbones",
        "encoders",
        "language_models",
        "translation_models",
        "trusted_proxies",
        "webhook_hosts",
        mode="before",
    )
    @classmethod
    def _split_commas(cls, value: object, field: ValidationInfo) -> object:
        if not isinstance(value, str):
            return value
        text = value.lower() if str(field.field_name).endswith("_hosts") else value
        return [part.strip() for part in text.split(",") if part.strip()]


def load_settings() -> Settings:
    """The environment's settings; a bad value is reported in one line that names its variable."""
    try:
        return Settings()
    except ValidationError as error:
        first = error.errors()[0]
        cause = first["msg"].removeprefix("Value error, ")
        raise InvalidInput(f"FEWLABELS_{str(first['loc'][0]).upper()} is not valid: {cause}") from None
