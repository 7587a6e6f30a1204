"""Settings, read from FEWLABELS_* variables."""

import os
from pathlib import Path
from typing import Annotated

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

from fewlabels_core.errors import InvalidInput

SMALL_BACKBONE = "timm/resnet18.a1_in1k"


def _user_cache() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "fewlabels"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="FEWLABELS_", env_ignore_empty=True)

    data_dir: Path = Path("fewlabels-data")
    cache_dir: Path = Field(default_factory=_user_cache)
    encoder: str = "facebook/dinov2-small"
    backbones: Annotated[list[str], NoDecode] = [SMALL_BACKBONE]
    text_encoder: str = "google/siglip2-base-patch16-224"
    device: str = "auto"

    admin_token: SecretStr | None = None
    public_url: str | None = Field(default=None, pattern=r"^https?://[^/]+/?$")
    allowed_hosts: Annotated[list[str], NoDecode] = []

    lease_seconds: PositiveFloat = 600
    worker_timeout_seconds: PositiveFloat = 15
    checkpoint_seconds: PositiveFloat = 30
    max_image_bytes: PositiveInt = 256 * 2**20
    max_image_pixels: PositiveInt = 200_000_000
    max_upload_bytes: PositiveInt = 64 * 2**30
    max_files_per_request: PositiveInt = 1000
    max_unpacked_bytes: PositiveInt = 256 * 2**30
    max_label_file_bytes: PositiveInt = 2**30

    @field_validator("allowed_hosts", "backbones", mode="before")
    @classmethod
    def _split_commas(cls, value: object, field: ValidationInfo) -> object:
        if not isinstance(value, str):
            return value
        text = value.lower() if field.field_name == "allowed_hosts" else value
        return [part.strip() for part in text.split(",") if part.strip()]


def load_settings() -> Settings:
    """The environment's settings; a bad value is reported in one line that names its variable."""
    try:
        return Settings()
    except ValidationError as error:
        first = error.errors()[0]
        raise InvalidInput(f"FEWLABELS_{str(first['loc'][0]).upper()} is not valid: {first['msg']}") from None
