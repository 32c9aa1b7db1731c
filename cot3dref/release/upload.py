"""Sending a folder to the Hub, as one commit."""

from http import HTTPStatus
from pathlib import Path

from huggingface_hub import HfApi, get_token
from huggingface_hub.errors import HfHubHTTPError, HFValidationError
from huggingface_hub.utils import httpx, validate_repo_id

from cot3dref.release.staging import PACKAGES
from modeling_cot3dref import InputError
from modeling_cot3dref.storage.atomic_folder import RECEIPT

# Files of an earlier release that this one has no successor for. Others in the repository are left alone.
OUTDATED = {
    "model": ["model*.safetensors", "model.safetensors.index.json"],
    "dataset": [f"{folder}/*-{'[0-9a-f]' * 16}.parquet" for folder in ("data", "scenes")],
    "space": [f"{folder}/*" for folder in (*PACKAGES, "models")],
}


def check_repo_id(repo_id: str) -> None:
    try:
        validate_repo_id(repo_id)
    except HFValidationError as error:
        raise InputError(f"{repo_id}: not a Hub id ({error})") from None
    if "/" not in repo_id:
        raise InputError(f"{repo_id}: a Hub id begins with its owner, as in org/{repo_id}")


def check_login() -> None:
    if not get_token():
        raise InputError("not logged in to the Hub; run `hf auth login` or set HF_TOKEN, or try --dry-run DIR")


def upload(folder: Path, repo_id: str, kind: str, public: bool) -> str:
    """Returns the repository's address and who can see it. One that exists keeps its visibility."""
    api = HfApi()
    try:
        is_public = _create_or_find(api, repo_id, kind, public)
        if is_public and not public:
            raise InputError(f"{repo_id}: exists and is public; pass --public to publish there")
        api.upload_folder(
            repo_id=repo_id,
            repo_type=kind,
            folder_path=folder,
            commit_message=f"Publish the {kind} with cot3dref",
            ignore_patterns=[RECEIPT, f"*/{RECEIPT}"],
            delete_patterns=OUTDATED[kind],
        )
    except httpx.TransportError as error:
        raise InputError(f"{api.endpoint}: cannot be reached ({error})") from error
    except HfHubHTTPError as error:
        if error.response.status_code != HTTPStatus.PAYMENT_REQUIRED:
            raise
        cause = (
            "a Gradio Space needs a paid plan" if kind == "space" else error.server_message or "it needs a paid plan"
        )
        raise InputError(f"{repo_id}: the Hub asks for payment: {cause}; see {api.endpoint}/pricing") from error
    except InputError:
        raise
    except ValueError as error:  # How the Hub's verdict on the card arrives.
        raise InputError(f"{repo_id}: the Hub refused the {kind}: {error}") from error
    prefix = "" if kind == "model" else f"{kind}s/"
    return f"{api.endpoint}/{prefix}{repo_id} ({'public' if is_public else 'private'})"


def _create_or_find(api: HfApi, repo_id: str, kind: str, public: bool) -> bool:
    """Returns whether the repository is public."""
    try:
        api.create_repo(repo_id, repo_type=kind, private=not public, space_sdk="gradio" if kind == "space" else None)
    except HfHubHTTPError:
        if not api.repo_exists(repo_id, repo_type=kind):
            raise
        return not api.repo_info(repo_id, repo_type=kind).private
    return public
