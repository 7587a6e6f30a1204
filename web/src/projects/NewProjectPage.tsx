import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { Link, useNavigate } from "react-router";
import { api, inProject, unwrap } from "../api/client";
import type { Media, Project } from "../api/types";
import { ClassNamesField } from "../classes/ClassNamesField";
import { type NewClasses, newClasses, type TypedNames } from "../classes/names";
import { NamesNotice } from "../classes/NamesNotice";
import { ensureClasses } from "../classes/useAddClasses";
import { NOUNS } from "../media/nouns";
import { Field, Select } from "../ui/Field";
import { Form } from "../ui/Form";
import { Page } from "../ui/Page";
import { MediaChoice } from "./MediaChoice";
import { useLabeledProjects } from "./queries";
import { TaskChoice } from "./TaskChoice";

/** If they are refused, the empty project goes too, so that the form can be sent again. */
async function addPaths(projectId: string, paths: NewClasses): Promise<void> {
  try {
    await ensureClasses(projectId, paths);
  } catch (error) {
    await api.DELETE("/api/v1/projects/{project_id}", { params: inProject(projectId) });
    throw error;
  }
}

export function NewProjectPage() {
  const navigate = useNavigate();
  const [names, setNames] = useState<TypedNames>({ text: "" });
  const [media, setMedia] = useState<Media>("image");
  const [task, setTask] = useState<Project["task"]>("single-label");
  const [source, setSource] = useState("");
  const earlier = useLabeledProjects(media);
  const create = useMutation({
    mutationFn: async ({ name, verbatim }: { name: string; verbatim?: boolean }) => {
      const classes = newClasses(names);
      const body = { name, media, task, verbatim, start_from_project: source || null };
      const project = await unwrap(
        api.POST("/api/v1/projects", { body: { ...body, classes: "names" in classes ? classes.names : [] } }),
      );
      if ("paths" in classes) await addPaths(project.id, { ...classes, verbatim });
      return project;
    },
    onSuccess: (project) => navigate(`/projects/${project.id}/${NOUNS[project.media].many}`),
  });
  return (
    <Page
      title="New project"
      about="One pool of images or texts, and the classes to sort them into. The pool comes next."
      narrow
    >
      <Form className="card" onValues={(value) => create.mutate({ name: value("name").trim() })}>
        <Field label="Project name" name="name" autoComplete="off" required autoFocus />
        <MediaChoice media={media} onChange={(chosen) => (setMedia(chosen), setSource(""))} />
        <TaskChoice media={media} task={task} onChange={setTask} />
        <ClassNamesField media={media} value={names} onChange={setNames} />
        {earlier.length > 0 && (
          <Select
            label="Begin from"
            hint={
              source &&
              `Its model suggests classes from the first ${NOUNS[media].one} on. Leave the classes empty to take its own.`
            }
            value={source}
            onChange={(event) => setSource(event.target.value)}
          >
            <option value="">Nothing</option>
            {earlier.map((project) => (
              <option key={project.id} value={project.id}>
                The model of {project.name}
              </option>
            ))}
          </Select>
        )}
        <NamesNotice
          error={create.error}
          onInsist={() => create.variables && create.mutate({ ...create.variables, verbatim: true })}
        />
        <div className="row">
          <button className="button primary" disabled={create.isPending}>
            Create project
          </button>
          <Link className="button quiet" to="/">
            Cancel
          </Link>
        </div>
      </Form>
    </Page>
  );
}
