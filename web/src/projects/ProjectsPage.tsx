import { useQuery } from "@tanstack/react-query";
import { FolderPlus, Plus, Users } from "lucide-react";
import { Link } from "react-router";
import { allPages, api } from "../api/client";
import type { ProjectSummary } from "../api/types";
import { useIsAdmin } from "../auth/session";
import { count, plural } from "../lib/format";
import { Empty } from "../ui/Empty";
import { Loading } from "../ui/Loading";
import { Meter } from "../ui/Meter";
import { ErrorNotice } from "../ui/Notice";
import { Page } from "../ui/Page";
import "./projects.css";

export function ProjectsPage() {
  const isAdmin = useIsAdmin();
  const projects = useQuery({
    queryKey: ["projects"],
    queryFn: () => allPages((cursor) => api.GET("/api/v1/projects", { params: { query: { cursor } } })),
    staleTime: 0,
    refetchInterval: 5000,
  });
  const none = projects.data?.length === 0;
  const create = (
    <Link className="button primary" to="/projects/new">
      <Plus /> New project
    </Link>
  );
  return (
    <Page title="Projects" actions={isAdmin && projects.data && !none && create}>
      <ErrorNotice error={projects.error} />
      {projects.isPending && <Loading />}
      {none && (
        <div className="card">
          {isAdmin ? (
            <Empty icon={FolderPlus} title="Start with a pool of images or texts" actions={create}>
              Name your classes, drop in a folder or a table, and label the few that teach the model most.
            </Empty>
          ) : (
            <Empty icon={Users} title="You are in no project yet">
              Ask an admin to add you to one, or to send you its invitation link.
            </Empty>
          )}
        </div>
      )}
      <ul className="project-grid">
        {projects.data?.map((project) => (
          <ProjectCard key={project.id} project={project} />
        ))}
      </ul>
    </Page>
  );
}

function ProjectCard({ project }: { project: ProjectSummary }) {
  const { id, name, classes, images, done } = project;
  return (
    <li className="card project-card">
      <div className="stack tight grow">
        <h2>
          <Link to={`/projects/${id}`}>{name}</Link>
        </h2>
        <p className="soft small clip">
          {classes.length === 0 ? "No classes yet" : `${plural(classes.length, "class", "classes")}: `}
          {classes
            .slice(0, 12)
            .map((each) => each.name)
            .join(", ")}
        </p>
      </div>
      <Meter fraction={done / images} label="Done" />
      <div className="row">
        <p className="grow">
          <strong>{count(done)}</strong> <span className="soft">of {count(images)} done</span>
        </p>
        <Link className="button" to={`/projects/${id}/label`} aria-label={`Label ${name}`}>
          Label
        </Link>
      </div>
    </li>
  );
}
