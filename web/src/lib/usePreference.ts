import { useCallback, useState } from "react";
import { browserStorage } from "./storage";

/** Like useState, remembered by this browser. */
export function usePreference<Value>(name: string, fallback: Value): [Value, (value: Value) => void] {
  const key = `fewlabels.${name}`;
  const [value, setValue] = useState(() => browserStorage.read<Value>(key) ?? fallback);
  const remember = useCallback(
    (next: Value) => {
      browserStorage.write(key, next);
      setValue(next);
    },
    [key],
  );
  return [value, remember];
}
