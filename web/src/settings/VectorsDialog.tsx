import { useMutation } from "@tanstack/react-query";
import { useState } from "react";

import { postForm } from "../api/multipart";
import { refresh } from "../api/queryClient";
import { useMedium } from "../media/media";
import { useNoun } from "../media/nouns";
import { useProject } from "../projects/queries";
import { Dialog } from "../ui/Dialog";
import { Choice, Field } from "../ui/Field";
import { Form } from "../ui/Form";
import { Spinner } from "../ui/Loading";
import { ErrorNotice } from "../ui/Notice";

export function VectorsDialog({ onClose }: { onClose: () => void }) {
  const [noun, { says }] = [useNoun(), useMedium()];
  const { id } = useProject();
  const [fileName, setFileName] = useState("");
  const send = useMutation({
    mutationFn: (form: FormData) => postForm(`/api/v1/projects/${id}/vectors`, form),
    onSuccess: () => Promise.all([refresh("project", id), refresh("jobs")]).then(onClose),
  });
  return (
    <Dialog title="Upload your own vectors" onClose={onClose}>
      <Form onValues={(_, form) => send.mutate(new FormData(form))}>
        <Field
          label="Vectors"
          hint={`A .npy array or a Parquet file, with a row for every ${noun.one} that has no vector yet.`}
          name="file"
          type="file"
          required
          onChange={({ target }) => setFileName(target.files?.[0]?.name.toLowerCase() ?? "")}
        />
        {fileName.endsWith(".npy") ? (
          <Field
            label="Names"
            hint="A text file with each row's path or file name on a line, in the same order."
            name="names"
            type="file"
            required
          />
        ) : (
          fileName && (
            <>
              <Field label="Column of names" placeholder="Found by itself" name="name_column" />
              <Field label="Column of vectors" placeholder="Found by itself" name="vector_column" />
            </>
          )
        )}
        <Choice label="Use them alone" hint="Otherwise they count beside the encoders." name="alone" />
        <Choice label={`Skip rows that match no ${noun.one}`} name="skip_unknown" />
        <p className="soft small">
          A model that reads them labels this pool. It cannot be exported, or predict for new {says.samples}.
        </p>
        <ErrorNotice error={send.error} />
        <div>
          <button className="button primary" disabled={send.isPending}>
            {send.isPending && <Spinner />} Upload
          </button>
        </div>
      </Form>
    </Dialog>
  );
}
