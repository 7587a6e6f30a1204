/** JSON values in browser storage, which may be full, switched off or hold something unreadable. */
export class JsonStorage {
  constructor(private readonly open: () => Storage) {}

  read<Value>(key: string): Value | undefined {
    try {
      return (JSON.parse(this.open().getItem(key) ?? "null") as Value | null) ?? undefined;
    } catch {
      return undefined;
    }
  }

  /** Whether the value was stored. */
  write(key: string, value: unknown): boolean {
    try {
      this.open().setItem(key, JSON.stringify(value));
      return true;
    } catch {
      return false;
    }
  }

  remove(key: string): void {
    try {
      this.open().removeItem(key);
    } catch {
      // Storage that cannot be opened holds nothing.
    }
  }

  keys(prefix: string): string[] {
    try {
      const storage = this.open();
      const keys = Array.from({ length: storage.length }, (_, index) => storage.key(index) ?? "");
      return keys.filter((key) => key.startsWith(prefix));
    } catch {
      return [];
    }
  }
}

export const browserStorage = new JsonStorage(() => localStorage);
export const tabStorage = new JsonStorage(() => sessionStorage);
