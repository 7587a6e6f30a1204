import { Store } from "../../../lib/store";
import type { Picked, Selection } from "../../../upload/files";

export interface ChosenTable {
  /** Tells two choices of one file apart. */
  serial: number;
  projectId: string;
  picked: Picked;
  domain: string;
}

/** Tables that wait for someone to say which column holds the texts. A drop may be on another page. */
class ChosenTables extends Store<{ waiting: ChosenTable[] }> {
  private serial = 0;

  add(projectId: string, tables: Picked[], domain: string): void {
    const added = tables.map((picked) => ({ serial: ++this.serial, projectId, picked, domain }));
    this.update({ waiting: [...this.state.waiting, ...added] });
  }

  remove(tables: ChosenTable[]): void {
    this.update({ waiting: this.state.waiting.filter((each) => !tables.includes(each)) });
  }
}

export const chosenTables = new ChosenTables({ waiting: [] });

export function divertTables(projectId: string, selection: Selection, domain: string): Selection | undefined {
  // In a folder of text files, a table is likelier to be about them than to hold more.
  const hasTextFiles = selection.files.some(({ path }) => /\.txt$/i.test(path));
  const isTable = ({ path }: Picked) =>
    /(^|\/)[^./~][^/]*\.(csv|tsv|xlsx?|json|jsonl|ndjson|parquet)$/i.test(path) &&
    !(hasTextFiles && path.includes("/"));
  chosenTables.add(projectId, selection.files.filter(isTable), domain);
  const files = selection.files.filter((picked) => !isTable(picked));
  return files.length + selection.problems.length > 0 ? { ...selection, files } : undefined;
}
