import { useEffect, useMemo } from "react";
import { usePreference } from "../../lib/usePreference";
import { useProject } from "../../projects/queries";
import { ALL_KEYS, assignKeys, DIGIT_KEYS, digitsSearch } from "./classKeys";

export interface ClassKeys {
  byClassId: Map<string, string>;
  letters: boolean;
  digits: boolean;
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
  return useMemo(() => {
    const digits = letters || !digitsSearch(classes);
    return { byClassId: assignKeys(digits ? classes : [], letters), letters, digits, setLetters };
  }, [classes, letters, setLetters]);
}
