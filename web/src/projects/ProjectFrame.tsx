import { useQuery } from "@tanstack/react-query";
import { Outlet, useMatch, useParams } from "react-router";
import { isRefusal } from "../api/errors";
import { NotFound } from "../app/deadEnds";
import { useIsAdmin } from "../auth/session";
import { Loading } from "../ui/Loading";
import { DropAnywhere } from "../upload/DropAnywhere";
import { ProjectContext, projectQuery } from "./queries";

export function ProjectFrame() {
  const { projectId = "" } = useParams();
  const isAdmin = useIsAdmin();
  const hasDropZone = useMatch("/projects/:projectId/images") !== null;
  // Polled, so that a class that one person adds reaches the others.
  const { data: project, error } = useQuery({ ...projectQuery(projectId), refetchInterval: 5000 });
  if (isRefusal(error)) return <NotFound>{error.message}</NotFound>;
  if (!project) return <Loading>{error?.message}</Loading>;
  return (
    <ProjectContext key={project.id} value={project}>
      <Outlet />
      {isAdmin && !hasDropZone && <DropAnywhere />}
    </ProjectContext>
  );
}
