import { ImagePlus, Sparkles } from "lucide-react";
import { useRef } from "react";
import { Spinner } from "../../ui/Loading";
import type { SamplesProps } from "../medium";

const PURPOSES = {
  predict: { Icon: Sparkles, action: "Try it on your images", label: "Images to classify" },
  find: { Icon: ImagePlus, action: "Show it example pictures", label: "Example pictures" },
};

export function ChooseSamples({ purpose, isPending, onFiles }: SamplesProps) {
  const { Icon, action, label } = PURPOSES[purpose];
  const input = useRef<HTMLInputElement>(null);
  return (
    <>
      <button className="button" disabled={isPending} onClick={() => input.current?.click()}>
        {isPending ? <Spinner /> : <Icon />} {action}
      </button>
      <input
        ref={input}
        type="file"
        aria-label={label}
        multiple
        hidden
        onChange={({ target }) => {
          if (target.files?.length) onFiles([...target.files]);
          target.value = "";
        }}
      />
    </>
  );
}
