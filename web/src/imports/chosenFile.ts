import { Store } from "../lib/store";

export const LABEL_FILE_TYPES = [
  ".csv",
  ".tsv",
  ".parquet",
  ".txt",
  ".xlsx",
  ".xls",
  ".json",
  ".jsonl",
  ".ndjson",
  ".manifest",
  ".xml",
];

export function isLabelFile(path: string): boolean {
  return LABEL_FILE_TYPES.some((ending) => path.toLowerCase().endsWith(ending));
}

/** It may be dropped on one page and previewed on another. `serial` tells two choices of one file apart. */
class ChosenFile extends Store<{ projectId?: string; file?: File; serial: number }> {
  choose(projectId: string, file: File): void {
    this.update({ projectId, file, serial: this.state.serial + 1 });
  }

  clear(): void {
    this.update({ file: undefined });
  }
}

export const chosenLabelFile = new ChosenFile({ serial: 0 });
