import { useQuery } from "@tanstack/react-query";
import { Fragment } from "react";
import { Link, NavLink, useMatch, useParams } from "react-router";
import { useIsAdmin } from "../auth/session";
import { NOUNS } from "../media/nouns";
import { NotesTab } from "../notes/NotesTab";
import { SaveState } from "../outbox/SaveState";
import { projectQuery } from "../projects/queries";
import { Logo } from "../ui/Logo";
import { UploadBadge } from "../upload/UploadBadge";
import { Tabs } from "./Tabs";
import { UserMenu } from "./UserMenu";

export function TopBar() {
  const { projectId } = useParams();
  const isAdmin = useIsAdmin();
  const labeling = ["label", "grid", "review", "disputes", "notes"].includes(
    useMatch("/projects/:projectId/:page")?.params.page ?? "",
  );
  return (
    <header className="top-bar">
      <Link to="/" aria-label="fewlabels: all projects" className="top-bar-home">
        <Logo />
      </Link>
      {projectId && <ProjectName projectId={projectId} />}
      {projectId ? <ProjectTabs projectId={projectId} isAdmin={isAdmin} /> : isAdmin && <HomeTabs />}
      <div className="top-bar-end row">
        {projectId && <UploadBadge projectId={projectId} />}
        <SaveState showWhenSaved={labeling} />
        <UserMenu />
      </div>
    </header>
  );
}

function ProjectName({ projectId }: { projectId: string }) {
  const name = useQuery(projectQuery(projectId)).data?.name;
  return (
    <span className="top-bar-project clip" title={name}>
      {name}
    </span>
  );
}

function HomeTabs() {
  return (
    <Tabs label="Server">
      <NavLink to="/" end>
        Projects
      </NavLink>
      <NavLink to="/team">Team</NavLink>
      <NavLink to="/tokens">Tokens</NavLink>
    </Tabs>
  );
}

const FOR_ANNOTATORS = ["Label", "Grid"];
const FOR_REVIEWERS = [...FOR_ANNOTATORS, "Disputes", "People"];
const tabsOfAdmins = (pool: string[]) => [
  ...FOR_ANNOTATORS,
  "Review",
  "Disputes",
  "Explore",
  "Finish",
  ...pool,
  "Models",
  "People",
  "Connect",
  "Settings",
];

function ProjectTabs({ projectId, isAdmin }: { projectId: string; isAdmin: boolean }) {
  const project = useQuery(projectQuery(projectId)).data;
  const base = `/projects/${projectId}`;
  // Someone who labels alone has no use for disputes.
  const forAdmins = tabsOfAdmins(project ? [NOUNS[project.media].Many] : []).filter(
    (name) => name !== "Disputes" || project?.overlap_share || project?.has_disputes,
  );
  const reviews = project !== undefined && project.your_role !== "annotator";
  const forOthers = reviews ? FOR_REVIEWERS : FOR_ANNOTATORS;
  return (
    <Tabs label="Project">
      {isAdmin && (
        <NavLink to={base} end>
          Overview
        </NavLink>
      )}
      {(isAdmin ? forAdmins : forOthers).map((name) => (
        <Fragment key={name}>
          <NavLink to={`${base}/${name.toLowerCase()}`}>{name}</NavLink>
          {name === "Grid" && reviews && <NotesTab projectId={projectId} />}
        </Fragment>
      ))}
    </Tabs>
  );
}
