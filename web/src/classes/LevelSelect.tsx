import { useClassTree } from "../projects/queries";
import { Select } from "../ui/Field";
import type { ClassTree } from "./tree";

const EXAMPLES = 2;

export function describeLevel(tree: ClassTree, level: number): string {
  const classes = tree.ordered.filter(({ id }) => tree.ancestors(id).length === level - 1);
  const names = classes.slice(0, EXAMPLES).map(({ name }) => name);
  return `Level ${level}: ${names.join(", ")}${classes.length > EXAMPLES ? ", …" : ""}`;
}

interface Props {
  /** Without one, it is a bare control for a card's header. */
  label?: string;
  hint?: string;
  /** From 1 at the top. Undefined is the deepest. */
  level: number | undefined;
  onChange: (level: number | undefined) => void;
}

/** Renders nothing unless the classes form a tree. */
export function LevelSelect({ label, hint, level, onChange }: Props) {
  const tree = useClassTree();
  if (tree.isFlat) return null;
  const control = {
    value: level ?? "",
    onChange: (event: { target: { value: string } }) => onChange(Number(event.target.value) || undefined),
    children: (
      <>
        <option value="">The deepest level</option>
        {Array.from({ length: tree.height - 1 }, (_, at) => (
          <option key={at} value={at + 1}>
            {describeLevel(tree, at + 1)}
          </option>
        ))}
      </>
    ),
  };
  return label ? (
    <Select label={label} hint={hint} {...control} />
  ) : (
    <select className="input level-select" aria-label="Level" {...control} />
  );
}
