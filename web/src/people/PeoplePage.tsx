import { useIsAdmin } from "../auth/session";
import { useNoun } from "../media/nouns";
import { useProject } from "../projects/queries";
import { Page } from "../ui/Page";
import { AnnotatorsCard } from "./AnnotatorsCard";
import { ChecksCard } from "./ChecksCard";
import { InvitationsCard } from "./InvitationsCard";
import { MembersCard } from "./MembersCard";
import "./people.css";

export function PeoplePage() {
  const noun = useNoun();
  const { id } = useProject();
  const isAdmin = useIsAdmin();
  return (
    <Page
      title="People"
      about={`Any number can label at once. No two get the same ${noun.one}, except as a check.`}
    >
      <AnnotatorsCard />
      {isAdmin && (
        <div className="columns">
          <div className="stack people-column">
            <InvitationsCard
              title="Invite an annotator"
              about="Each link lets one person join this project."
              role="annotator"
              projectId={id}
            />
            <MembersCard projectId={id} />
          </div>
          <ChecksCard />
        </div>
      )}
    </Page>
  );
}
