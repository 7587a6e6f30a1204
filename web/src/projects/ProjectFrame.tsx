import { useQuery } from "@tanstack/react-query";
import { Navigate, Outlet, useMatch, useParams } from "react-router";
import { isRefusal } from "../api/errors";
import { NotFound } from "../app/deadEnds";
import { useIsAdmin } from "../auth/session";
import { NOUNS } from "../media/nouns";
import { Loading } from "../ui/Loading";
import { DropAnywhere } from "../upload/DropAnywhere";
import { ProjectContext, projectQuery } from "./queries";

export function ProjectFrame() {
  const { projectId = "" } = useParams();
  const isAdmin = useIsAdmin();
  const page = useMatch("/projects/:projectId/:page")?.params.page;
  // Polled, so that a class that one person adds reaches the others.
  const { data: project, error } = useQuery({ ...projectQuery(projectId), refetchInterval: 5000 });
  if (isRefusal(error)) return <NotFound>{error.message}</NotFound>;
  if (!project) return <Loading>{error?.message}</Loading>;
  const pool = NOUNS[project.media].many;
  // A link that was made without knowing the project's medium.
  if (page !== pool && Object.values(NOUNS).some(({ many }) => many === page))
    return <Navigate to={pool} replace />;
  return (
    <ProjectContext key={project.id} value={project}>
      <Outlet />
      {isAdmin && page !== pool && <DropAnywhere />}
    </ProjectContext>
  );
}
