import { useQuery } from "@tanstack/react-query";
import { Link, NavLink, useMatch, useParams } from "react-router";
import { useIsAdmin } from "../auth/session";
import { SaveState } from "../outbox/SaveState";
import { projectQuery } from "../projects/queries";
import { Logo } from "../ui/Logo";
import { UploadBadge } from "../upload/UploadBadge";
import { UserMenu } from "./UserMenu";

export function TopBar() {
  const { projectId } = useParams();
  const isAdmin = useIsAdmin();
  const labeling = useMatch("/projects/:projectId/label") !== null;
  return (
    <header className="top-bar">
      <Link to="/" aria-label="fewlabels: all projects" className="top-bar-home">
        <Logo />
      </Link>
      {projectId && <ProjectName projectId={projectId} />}
      {isAdmin && (projectId ? <ProjectTabs base={`/projects/${projectId}`} /> : <HomeTabs />)}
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
    <nav className="tabs" aria-label="Server">
      <NavLink to="/" end>
        Projects
      </NavLink>
      <NavLink to="/team">Team</NavLink>
      <NavLink to="/tokens">Tokens</NavLink>
    </nav>
  );
}

function ProjectTabs({ base }: { base: string }) {
  return (
    <nav className="tabs" aria-label="Project">
      <NavLink to={base} end>
        Overview
      </NavLink>
      <NavLink to={`${base}/label`}>Label</NavLink>
      <NavLink to={`${base}/images`}>Images</NavLink>
      <NavLink to={`${base}/models`}>Models</NavLink>
      <NavLink to={`${base}/people`}>People</NavLink>
      <NavLink to={`${base}/settings`}>Settings</NavLink>
    </nav>
  );
}
