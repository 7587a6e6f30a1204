import { Form } from "../../ui/Form";
import { Spinner } from "../../ui/Loading";
import { type SamplesProps, TYPED } from "../medium";

const PURPOSES = {
  predict: { action: "Try it", label: "A text to classify" },
  find: { action: "Find its like", label: "An example of the class" },
};

export function TypeSample({ purpose, isPending, onFiles }: SamplesProps) {
  const { action, label } = PURPOSES[purpose];
  return (
    <Form className="row type-sample" onValues={(value) => onFiles([new File([value("text")], TYPED)])}>
      <textarea
        className="input"
        name="text"
        aria-label={label}
        placeholder={label}
        dir="auto"
        rows={1}
        required
        onKeyDown={(event) => {
          if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing) return;
          event.preventDefault();
          event.currentTarget.form?.requestSubmit();
        }}
      />
      <button className="button" disabled={isPending}>
        {isPending && <Spinner />} {action}
      </button>
    </Form>
  );
}
