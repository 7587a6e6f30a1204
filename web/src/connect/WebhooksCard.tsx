import { useMutation, useQuery } from "@tanstack/react-query";
import { api, inProject, unwrap } from "../api/client";
import { refresh } from "../api/queryClient";
import { useNoun } from "../media/nouns";
import { useProject } from "../projects/queries";
import { Card } from "../ui/Card";
import { Field, Select } from "../ui/Field";
import { Form } from "../ui/Form";
import { ErrorNotice } from "../ui/Notice";
import { Secret } from "../ui/Secret";
import { WebhookRow } from "./WebhookRow";
import "./connect.css";

/** Beside that of the pool, which the API calls "images" whatever it holds. */
const TOPICS = ["labels", "model", "certificate", "job"];

export function WebhooksCard() {
  const noun = useNoun();
  const { id } = useProject();
  const params = inProject(id);
  const { data, error } = useQuery({
    queryKey: ["webhooks", id],
    queryFn: () => unwrap(api.GET("/api/v1/projects/{project_id}/webhooks", { params })),
    refetchInterval: 3000,
  });
  const create = useMutation({
    mutationFn: (body: { url: string; types: string[] }) =>
      unwrap(api.POST("/api/v1/projects/{project_id}/webhooks", { params, body })),
    onSuccess: () => refresh("webhooks", id),
  });
  const isNewListed = data?.items.some((webhook) => webhook.id === create.data?.id);
  return (
    <Card title="Webhooks" about="Each event is sent to your server, in order, until it has arrived.">
      {data?.hosts.length === 0 && (
        <p className="soft">
          Webhooks are off. Whoever runs this server lists the hosts that they may go to in{" "}
          <code>FEWLABELS_WEBHOOK_HOSTS</code>. A token that may read can follow the same events without.
        </p>
      )}
      {data && data.hosts.length > 0 && (
        <Form
          className="connect-form"
          onValues={(value, form) =>
            create.mutate(
              { url: value("url"), types: value("topic") ? [`${value("topic")}.`] : [] },
              { onSuccess: () => form.reset() },
            )
          }
        >
          <Field label="Address" name="url" type="url" placeholder="https://" autoComplete="off" required />
          <Select label="Events" name="topic">
            <option value="">all</option>
            <option value="images">{noun.many}</option>
            {TOPICS.map((topic) => (
              <option key={topic}>{topic}</option>
            ))}
          </Select>
          <button className="button primary" disabled={create.isPending}>
            Add webhook
          </button>
          <p className="soft small breaks">Allowed hosts: {data.hosts.join(", ")}</p>
        </Form>
      )}
      <ErrorNotice error={create.error ?? error} />
      {create.data && isNewListed && (
        <Secret
          label="Signing secret"
          value={create.data.secret}
          hint="Copy it now: it is shown this once. With it, your server checks who has sent an event."
        />
      )}
      <ul className="list">
        {data?.items.map((webhook) => (
          <WebhookRow key={webhook.id} webhook={webhook} />
        ))}
      </ul>
    </Card>
  );
}
