import type { Mark } from "./marks";

/** `marks` are in order, and do not overlap. */
export function Marked({ text, marks }: { text: string; marks: Mark[] }) {
  return (
    <>
      {marks.flatMap(({ start, end, kind }, at) => [
        text.slice(marks[at - 1]?.end ?? 0, start),
        <mark key={start} data-kind={kind}>
          {text.slice(start, end)}
        </mark>,
      ])}
      {text.slice(marks.at(-1)?.end ?? 0)}
    </>
  );
}
