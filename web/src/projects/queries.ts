import { queryOptions, useQuery } from "@tanstack/react-query";
import { createContext, use, useEffect, useState } from "react";
import { allPages, api, inProject, showImagesUnder, unwrap } from "../api/client";
import type { Media, Project, ProjectSummary, Status } from "../api/types";
import { type ClassTree, treeOf } from "../classes/tree";

export function projectQuery(projectId: string) {
  return queryOptions({
    queryKey: ["project", projectId],
    queryFn: () => unwrap(api.GET("/api/v1/projects/{project_id}", { params: inProject(projectId) })),
    select: (project) => {
      showImagesUnder(project.stretch_tag);
      return project;
    },
  });
}

export function reportQuery(projectId: string) {
  return queryOptions({
    queryKey: ["report", projectId],
    queryFn: () => unwrap(api.GET("/api/v1/projects/{project_id}/report", { params: inProject(projectId) })),
  });
}

export const ProjectContext = createContext<Project | null>(null);

export function useProject(): Project {
  const project = use(ProjectContext);
  if (!project) throw new Error("useProject needs a ProjectFrame around it");
  return project;
}

export function useClassTree(): ClassTree {
  return treeOf(useProject().classes);
}

export function useIsMultiLabel(): boolean {
  return useProject().task === "multi-label";
}

/** One class an image, and no parents. */
export function useIsPlain(): boolean {
  const [tree, isMultiLabel] = [useClassTree(), useIsMultiLabel()];
  return tree.isFlat && !isMultiLabel;
}

function statusQuery(projectId: string) {
  return queryOptions({
    queryFn: () => unwrap(api.GET("/api/v1/projects/{project_id}/status", { params: inProject(projectId) })),
    queryKey: ["status", projectId],
    refetchInterval: 1500,
  });
}

/** The one source of a project's counts on its pages. */
export function useStatus(): Status | undefined {
  return useQuery(statusQuery(useProject().id)).data;
}

/** Nothing until it was asked for anew: for a verdict that must count the answers just saved. */
export function useFreshStatus(): Status | undefined {
  const { data, refetch } = useQuery(statusQuery(useProject().id));
  const [isFresh, setIsFresh] = useState(false);
  useEffect(() => void refetch().then(() => setIsFresh(true)), [refetch]);
  return isFresh ? data : undefined;
}

export function useLabeledProjects(media: Media): ProjectSummary[] {
  const { data } = useQuery({
    queryKey: ["labeled-projects"],
    queryFn: () => allPages((cursor) => api.GET("/api/v1/projects", { params: { query: { cursor } } })),
  });
  return data?.filter((project) => project.labeled > 0 && project.media === media) ?? [];
}
