import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { allPages, api, inProject, unwrap } from "../api/client";
import type { Token } from "../api/types";
import { useMedium } from "../media/media";
import type { Sentences } from "../media/medium";
import { useNoun, type Noun } from "../media/nouns";
import { useProject } from "../projects/queries";
import { Card } from "../ui/Card";
import { Choice } from "../ui/Field";
import { NewToken } from "./NewToken";
import { TokenList } from "./TokenList";

const scopesFor = (noun: Noun, says: Sentences) =>
  [
    ["upload", "Upload", `Add ${noun.many}, as ${says.uploader} does`],
    ["predict", "Predict", `Ask the model about ${noun.a}`],
    ["read", "Read", `Labels, ${noun.many}, models and events`],
    ["label", "Label", "Answer from the queue, in your name"],
  ] as const;

export function ProjectTokensCard() {
  const [noun, { says }] = [useNoun(), useMedium()];
  const { id } = useProject();
  const params = inProject(id);
  const [scopes, setScopes] = useState<Token["scopes"]>(["upload"]);
  const tokens = useQuery({
    queryKey: ["tokens", id],
    queryFn: () =>
      allPages((cursor) =>
        api.GET("/api/v1/projects/{project_id}/tokens", { params: { ...params, query: { cursor } } }),
      ),
  });
  return (
    <Card title="Tokens" about="Each works only in this project, and may do only what you tick.">
      <NewToken
        issue={(body) =>
          scopes.length === 0
            ? Promise.reject(new Error("Tick at least one thing that the token may do."))
            : unwrap(api.POST("/api/v1/projects/{project_id}/tokens", { params, body: { ...body, scopes } }))
        }
        listed={tokens.data}
      >
        <fieldset className="choices scopes" aria-label="What it may do">
          {scopesFor(noun, says).map(([scope, label, hint]) => (
            <Choice
              key={scope}
              label={label}
              hint={hint}
              checked={scopes.includes(scope)}
              onChange={({ target }) =>
                setScopes(target.checked ? [...scopes, scope] : scopes.filter((other) => other !== scope))
              }
            />
          ))}
        </fieldset>
      </NewToken>
      <TokenList tokens={tokens} />
    </Card>
  );
}
