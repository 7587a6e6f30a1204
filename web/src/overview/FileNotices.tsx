import { Link } from "react-router";
import type { Status } from "../api/types";
import { plural } from "../lib/format";
import { useNoun } from "../media/nouns";
import { Notice } from "../ui/Notice";

/** Images without a good file, and other stored files that are damaged. */
export function FileNotices({ status, inPlace }: { status: Status; inPlace: boolean }) {
  const noun = useNoun();
  const { missing_files: missing, damage } = status;
  return (
    <>
      {missing > 0 && (
        <Notice>
          {plural(missing, `${noun.one} has`, `${noun.many} have`)} a file that is gone, damaged or changed.
          Labels are kept, and uploading {noun.a} again repairs it.{" "}
          <Link to={inPlace ? noun.many : "explore?missing_file=true"}>See which</Link>
        </Notice>
      )}
      {damage.map((text) => (
        <Notice key={text}>{text}</Notice>
      ))}
    </>
  );
}
