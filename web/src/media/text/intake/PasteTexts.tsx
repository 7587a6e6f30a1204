import { useMutation } from "@tanstack/react-query";
import { useMemo, useState } from "react";
import { api, inProject, unwrap } from "../../../api/client";
import { refresh } from "../../../api/queryClient";
import type { UploadResult } from "../../../api/types";
import { plural } from "../../../lib/format";
import { useProject } from "../../../projects/queries";
import { Form } from "../../../ui/Form";
import { Spinner } from "../../../ui/Loading";
import { ErrorNotice } from "../../../ui/Notice";
import { ImportOutcome } from "../../../upload/ImportOutcome";
import type { ImportResult } from "../../../upload/importResult";
import { likelySeparator, type Separator, SEPARATORS, textsIn } from "./pasted";

const AT_ONCE = 500;

/** Sending them again is safe: the same text adds nothing. */
async function addTexts(projectId: string, texts: string[], domain: string): Promise<ImportResult> {
  const results: UploadResult[] = [];
  for (let at = 0; at < texts.length; at += AT_ONCE) {
    const body = { texts: texts.slice(at, at + AT_ONCE).map((text) => ({ text })), domain };
    const request = api.POST("/api/v1/projects/{project_id}/texts", { params: inProject(projectId), body });
    results.push(...(await unwrap(request)).results);
  }
  const counts = { added: 0, repaired: 0, duplicate: 0, ignored: 0, rejected: 0 };
  for (const { status } of results) counts[status] += 1;
  const problems = results.flatMap(({ status, reason }, at) =>
    status === "rejected" ? [{ name: `Text ${at + 1}`, reason: reason ?? "" }] : [],
  );
  return { ...counts, problems };
}

export function PasteTexts({ domain }: { domain: string }) {
  const { id } = useProject();
  const [pasted, setPasted] = useState("");
  const [chosen, setChosen] = useState<Separator>();
  const separator = chosen ?? likelySeparator(pasted);
  const texts = useMemo(() => textsIn(pasted, separator), [pasted, separator]);
  const add = useMutation({
    mutationFn: () => addTexts(id, texts, domain),
    // What was refused stays, to be mended.
    onSuccess: ({ rejected }) => rejected === 0 && setPasted(""),
    onSettled: () => Promise.all([refresh("status", id), refresh("project", id)]),
  });
  return (
    <details className="paste-texts">
      <summary>Or paste texts</summary>
      <Form onValues={() => add.mutate()}>
        <textarea
          className="input"
          aria-label="Texts to add"
          dir="auto"
          rows={6}
          value={pasted}
          readOnly={add.isPending}
          onChange={(event) => setPasted(event.target.value)}
        />
        <div className="row wrap">
          <div className="segments" role="group" aria-label="Where a text ends">
            {(Object.keys(SEPARATORS) as Separator[]).map((each) => (
              <button
                key={each}
                type="button"
                aria-pressed={each === separator}
                onClick={() => setChosen(each)}
              >
                {SEPARATORS[each].label}
              </button>
            ))}
          </div>
          <button className="button primary" disabled={texts.length === 0 || add.isPending}>
            {add.isPending && <Spinner />} Add {texts.length > 0 ? plural(texts.length, "text") : "texts"}
          </button>
        </div>
        <ErrorNotice error={add.error} />
        {add.data && <ImportOutcome {...add.data} />}
      </Form>
    </details>
  );
}
