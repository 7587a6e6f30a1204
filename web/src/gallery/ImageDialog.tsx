import { useQuery } from "@tanstack/react-query";
import { Fragment } from "react";
import { Link } from "react-router";
import { api, unwrap } from "../api/client";
import { useChangeClass } from "../classes/useChangeClass";
import { count, dateTime, percent } from "../lib/format";
import { useMedium } from "../media/media";
import { useNoun } from "../media/nouns";
import { ImageNotes } from "../notes/NoteList";
import { useClassTree, useIsMultiLabel, useProject } from "../projects/queries";
import { Dialog } from "../ui/Dialog";
import { ErrorNotice } from "../ui/Notice";
import { abstention } from "../ui/outcomes";
import { Caption } from "./Caption";

const KINDS: Record<string, string> = {
  none: "None of these",
  skip: "Skipped",
  retract: "Undone",
  recount: "Counted again",
};

const LISTED = 20;

interface Props {
  imageId: string;
  /** The search that led here. */
  words?: string | null;
  onSimilar: () => void;
  onClose: () => void;
}

export function ImageDialog({ imageId, words, onSimilar, onClose }: Props) {
  const [noun, medium] = [useNoun(), useMedium()];
  const [{ id }, tree, isMultiLabel] = [useProject(), useClassTree(), useIsMultiLabel()];
  const { data: image, error } = useQuery({
    queryKey: ["gallery", id, "image", imageId],
    queryFn: () => unwrap(api.GET("/api/v1/images/{image_id}", { params: { path: { image_id: imageId } } })),
  });
  const change = useChangeClass();
  const classes = tree.deepest(image?.class_ids ?? []);
  const own = image?.source === "model" ? [] : classes;
  const unknown = (image?.unknown_class_ids ?? []).flatMap((each) => tree.get(each)?.name ?? []);
  const spaced = (joined: string | null) => (isMultiLabel ? joined?.replaceAll("|", " + ") : joined);
  const instead = abstention(image?.outcome);
  return (
    <Dialog title={image?.name.split("/").at(-1) ?? noun.One} onClose={onClose}>
      <medium.Large
        item={{ id: imageId }}
        words={words}
        explained={(!instead && image?.prediction) || undefined}
      />
      {image && (
        <dl className="facts small">
          <dt>Label</dt>
          <dd className="row">
            <Caption image={image} />
            {image.gold && <span className="badge">gold question</span>}
          </dd>
          {(classes.length > 1 || classes[0]?.parent_id) && (
            <>
              <dt>{classes.length > 1 ? "Classes" : "Class"}</dt>
              <dd className="breaks">
                {classes.map((each) => (
                  <p key={each.id}>
                    {each.parent_id && <span className="soft">{tree.trail(each.id)} › </span>}
                    {each.name}
                  </p>
                ))}
              </dd>
            </>
          )}
          {unknown.length > 0 && (
            <>
              <dt>Unknown</dt>
              <dd className="breaks">
                {unknown.slice(0, LISTED).join(", ")}
                {unknown.length > LISTED && ` and ${count(unknown.length - LISTED)} more`}
              </dd>
            </>
          )}
          {image.prediction && (instead || image.source !== "open") && (
            <>
              <dt>Model says</dt>
              <dd>
                {instead
                  ? `${instead.name}. ${instead.why(noun)}`
                  : image.predicted_class_ids
                    ? tree.caption(image.predicted_class_ids) || KINDS.none
                    : `${image.prediction.name}, ${percent(image.prediction.confidence)}`}
              </dd>
            </>
          )}
          <dt>{medium.says.name}</dt>
          <dd className="breaks">
            {image.paths.map((path) => (
              <p key={path}>{path}</p>
            ))}
            <p className="soft">{medium.sizeOf(image)}</p>
          </dd>
          {image.captured_at && (
            <>
              <dt>Taken</dt>
              <dd>
                {image.captured_at.replace("T", " ")} <span className="soft">by the camera’s clock</span>
              </dd>
            </>
          )}
          <dt>Added</dt>
          <dd>{dateTime(image.added_at)}</dd>
          {Object.entries(image.fields).map(([name, value]) => (
            <Fragment key={name}>
              <dt className="breaks">{name}</dt>
              <dd className="breaks">
                <bdi>{value}</bdi>
              </dd>
            </Fragment>
          ))}
          {image.history.length > 0 && (
            <>
              <dt>History</dt>
              <dd>
                {image.history.map(({ kind, label, absent, source, annotator, created_at }, at) => (
                  <p key={at}>
                    {[spaced(label), absent && `not ${absent.replaceAll("|", ", not ")}`]
                      .filter(Boolean)
                      .join(", ") || KINDS[kind]}{" "}
                    <span className="soft">
                      ·{" "}
                      {source === "import"
                        ? "imported"
                        : (annotator ?? "weights or set-aside answers changed")}{" "}
                      · {dateTime(created_at)}
                    </span>
                  </p>
                ))}
              </dd>
            </>
          )}
        </dl>
      )}
      <ImageNotes imageId={imageId} />
      <ErrorNotice error={error ?? change.error} />
      <div className="row wrap">
        <button className="button primary" onClick={onSimilar}>
          Find similar
        </button>
        {image?.grouped && (
          <Link className="button" to={`?grouped_with=${imageId}`} onClick={onClose}>
            Its group
          </Link>
        )}
        {own.map(({ id, name, example_ids }) => {
          const isExample = example_ids.includes(imageId);
          const whose = own.length > 1 ? ` of ${name}` : "";
          return (
            <button
              key={id}
              className="button"
              disabled={isExample}
              onClick={() => change.mutate({ id, example_ids: [...example_ids, imageId] })}
            >
              {isExample ? `An example${whose || " of its class"}` : `Make it an example${whose}`}
            </button>
          );
        })}
      </div>
    </Dialog>
  );
}
