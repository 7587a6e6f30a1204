import type { ProjectClass } from "../api/types";

export function ClassOptions({ classes }: { classes: ProjectClass[] }) {
  return classes.map(({ id, name }) => (
    <option key={id} value={id}>
      {name}
    </option>
  ));
}
