import { duration } from "../lib/format";

const USUAL = [1, 5, 10, 30, 120];

interface Props {
  label: string;
  minutes: number;
  onChange: (minutes: number) => void;
}

export function Minutes({ label, minutes, onChange }: Props) {
  const choices = [...new Set([...USUAL, minutes])].sort((a, b) => a - b);
  return (
    <fieldset className="choices">
      <legend>{label}</legend>
      <div className="segments">
        {choices.map((each) => (
          <button key={each} type="button" aria-pressed={each === minutes} onClick={() => onChange(each)}>
            {each % 60 ? duration(60 * each) : `${each / 60} h`}
          </button>
        ))}
      </div>
    </fieldset>
  );
}
