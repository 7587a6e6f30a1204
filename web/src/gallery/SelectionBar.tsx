import { type KeyboardEvent, useId, useState } from "react";
import { named } from "../classes/search";
import { useNewClass } from "../classes/useNewClass";
import { count } from "../lib/format";
import { useIsMultiLabel, useProject } from "../projects/queries";
import { Form } from "../ui/Form";
import type { useBulkChanges } from "./useBulkChanges";

interface Props {
  imageIds: string[];
  areRemoved: boolean;
  bulk: ReturnType<typeof useBulkChanges>;
  /** Given once two images that are not neighbours were selected. */
  onFillGap?: () => void;
  onDone: () => void;
}

export function SelectionBar({ imageIds, areRemoved, bulk, onFillGap, onDone }: Props) {
  const { classes } = useProject();
  const isMultiLabel = useIsMultiLabel();
  const listId = useId();
  const newClass = useNewClass();
  const [typed, setTyped] = useState("");
  const name = typed.trim();
  const known = named(classes, name);

  // The selection stays until it is saved, so that a failure can be tried again.
  const then = (act: () => Promise<boolean>) => void act().then((saved) => saved && onDone());
  const label = ({ id, name }: { id: string; name: string }) =>
    then(() =>
      isMultiLabel
        ? bulk.label(imageIds, { class_ids: [id], absent_class_ids: [] }, name, "given")
        : bulk.label(imageIds, { class_id: id }, name),
    );
  const takeAway = ({ id, name }: { id: string; name: string }) =>
    then(() => bulk.label(imageIds, { class_ids: [], absent_class_ids: [id] }, name, "now without"));
  const submit = () => (known ? label(known) : newClass.create(name, label));

  /** Enter is also how one takes a name from the list, so it makes no class unasked. */
  function askBeforeAdding(event: KeyboardEvent) {
    if (event.key !== "Enter" || event.nativeEvent.isComposing || known || !name) return;
    event.preventDefault();
    newClass.ask(name, label);
  }

  return (
    <div className="selection-bar row wrap" role="toolbar" aria-label="Selection" aria-busy={bulk.isBusy}>
      <strong className="numeric">{count(imageIds.length)} selected</strong>
      {onFillGap && (
        <button className="button" onClick={onFillGap}>
          Add those between
        </button>
      )}
      {areRemoved ? (
        <button className="button primary" onClick={() => then(() => bulk.shift("restore", imageIds))}>
          Restore
        </button>
      ) : (
        <>
          <Form className="row" onValues={submit}>
            <input
              className="input"
              list={listId}
              aria-label="Class"
              placeholder="Class"
              required
              value={typed}
              onChange={(event) => setTyped(event.target.value)}
              onKeyDown={askBeforeAdding}
            />
            <datalist id={listId}>
              {classes.map((each) => (
                <option key={each.id} value={each.name} />
              ))}
            </datalist>
            <button className="button primary" disabled={!name || newClass.isPending}>
              {known || !name ? (isMultiLabel ? "Add" : "Label") : "Add class and label"}
            </button>
            {isMultiLabel && (
              <button
                type="button"
                className="button"
                disabled={!known}
                onClick={() => known && takeAway(known)}
              >
                Take away
              </button>
            )}
          </Form>
          <button
            className="button"
            onClick={() => then(() => bulk.label(imageIds, { kind: "none" }, "None of these"))}
          >
            None of these
          </button>
          <button
            className="button"
            title="Vouch for their labels, and test annotators with them"
            onClick={() => then(() => bulk.makeGold(imageIds))}
          >
            Use as gold
          </button>
          <button className="button" onClick={() => then(() => bulk.shift("remove", imageIds))}>
            Remove
          </button>
        </>
      )}
      <button className="button quiet" onClick={onDone}>
        Clear
      </button>
      {newClass.prompt}
    </div>
  );
}
