import type { Job } from "../api/types";
import type { Problem } from "./files";

export interface ImportResult {
  added: number;
  repaired?: number;
  duplicate: number;
  ignored: number;
  rejected: number;
  labeled?: number;
  problems: Problem[];
  /** Of a table: its id, and how it was read. */
  table_id?: string;
  notes?: string[];
}

export function importResultOf({ kind, result }: Job): ImportResult | undefined {
  return kind.startsWith("import-") && result && "added" in result
    ? (result as unknown as ImportResult)
    : undefined;
}
