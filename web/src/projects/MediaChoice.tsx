import type { Media } from "../api/types";
import { MEDIA } from "../media/media";
import { NOUNS } from "../media/nouns";
import { Choice } from "../ui/Field";
import "../settings/settings.css";

export function MediaChoice({ media, onChange }: { media: Media; onChange: (media: Media) => void }) {
  return (
    <fieldset className="choices">
      <legend>The pool holds</legend>
      <div className="strategies two">
        {(Object.keys(MEDIA) as Media[]).map((each) => (
          <Choice
            key={each}
            type="radio"
            name="media"
            label={NOUNS[each].Many}
            hint={MEDIA[each].says.poolExamples}
            checked={media === each}
            onChange={() => onChange(each)}
          />
        ))}
      </div>
    </fieldset>
  );
}
