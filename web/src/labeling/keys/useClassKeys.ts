import { useEffect, useMemo } from "react";
import { usePreference } from "../../lib/usePreference";
import { useProject } from "../../projects/queries";
import { ALL_KEYS, assignKeys, DIGIT_KEYS } from "./classKeys";

export interface ClassKeys {
  byClassId: Map<string, string>;
  letters: boolean;
  setLetters: (letters: boolean) => void;
}

/** Letters start as class keys where they can cover every class. Only the user changes that afterwards. */
export function useClassKeys(): ClassKeys {
  const { id, classes } = useProject();
  const [choice, setLetters] = usePreference<boolean | null>(`letterKeys.${id}`, null);
  const letters = choice ?? (classes.length > DIGIT_KEYS && classes.length <= ALL_KEYS);
  useEffect(() => {
    if (choice === null && classes.length > 0) setLetters(letters);
  }, [choice, classes.length, letters, setLetters]);
  const byClassId = useMemo(() => assignKeys(classes, letters), [classes, letters]);
  return { byClassId, letters, setLetters };
}
