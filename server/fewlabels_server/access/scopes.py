"""What a limited token may call. It is refused on any route that is not listed here."""

from typing import NamedTuple

from sqlalchemy import select

from fewlabels_core.database.prepared import Link, Prepared, given
from fewlabels_core.errors import Forbidden, NotFound
from fewlabels_core.jobs.kinds import IMPORT_ARCHIVE, IMPORT_TABLE
from fewlabels_core.tables import Certificate, Image, Job
from fewlabels_core.tables.accounts import Role, TokenScope

_ANY_SCOPE = "who_am_i list_projects get_limits get_status"
_ROUTES: dict[TokenScope, str] = {
    "upload": "upload_images offer_images upload_archive add_texts upload_table add_refused_files get_job",
    "predict": "predict predict_texts",
    "label": """get_project lease_images count_unrefined lease_unrefined renew_leases release_leases
        record_labels display thumbnail get_text explain""",
    "read": """get_project list_events get_days get_report get_quality get_accuracy_by get_drift
        list_images get_image get_text display thumbnail original list_fields list_tables
        export_labels get_export_contents export_predictions list_pinned_exports download_pinned_export
        list_models get_model export_model get_job download_job_file
        list_certificates get_certificate get_certificate_report""",
}
# For each route: the sets of scopes of which any one is enough.
NEEDS: dict[str, list[set[TokenScope]]] = {name: [set()] for name in _ANY_SCOPE.split()}
NEEDS["stream_image"] = [{"predict", "upload"}]
for _scope, _names in _ROUTES.items():
    for _name in _names.split():
        NEEDS.setdefault(_name, []).append({_scope})

_OWNER_OF = {
    f"{noun}_id": Prepared(select(table.project_id).where(table.id == given("id")))
    for noun, table in (("image", Image), ("job", Job), ("certificate", Certificate))
}
# With labels, its result would tell of the labels that were there.
_IS_PLAIN_UPLOAD = Prepared(
    select(Job.id)
    .filter_by(id=given("id"), user_id=given("user"))
    .where(
        (Job.kind == IMPORT_ARCHIVE.name) & ~Job.params["labels_from_folders"].as_boolean()
        | (Job.kind == IMPORT_TABLE.name) & Job.params["label_column"].as_string().is_(None)
    )
)


class TokenLimits(NamedTuple):
    project_id: str
    scopes: frozenset[str]
    # Of its user, which limits it too.
    user_id: str
    role: Role

    def permit(self, link: Link, route: str, path: dict[str, str]) -> None:
        if not (needs := NEEDS.get(route)):
            raise Forbidden("A token that is limited to a project may not do this.")
        if not any(scopes <= self.scopes for scopes in needs):
            wanted = " or ".join(" and ".join(map(repr, sorted(scopes))) for scopes in needs)
            raise Forbidden(f"This token lacks the scope {wanted}.")
        owners = [path["project_id"]] if "project_id" in path else []
        for name in _OWNER_OF.keys() & path.keys():
            owners += [owner for (owner,) in _OWNER_OF[name].run(link, id=path[name])] or [""]
        if set(owners) - {self.project_id}:
            raise NotFound("This does not exist, or belongs to another project than this token's.")
        if "job_id" in path and not _IS_PLAIN_UPLOAD.run(link, id=path["job_id"], user=self.user_id):
            self.require("read")

    def require(self, scope: TokenScope) -> None:
        if scope not in self.scopes:
            raise Forbidden(f"This token lacks the scope {scope!r}.")

    @property
    def knows_classes(self) -> bool:
        """Their examples and the guidelines tell of labels."""
        return not self.scopes.isdisjoint(("read", "label"))
