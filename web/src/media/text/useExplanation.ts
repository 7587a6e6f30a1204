import { useEffect, useState } from "react";
import { api, unwrap } from "../../api/client";
import { oncePainted } from "../../lib/afterPaint";
import { type Mark, marksOfPieces } from "./marks";

/** Whoever answers sooner needs no help, and a worker is spared the computation. */
const DWELL_MS = 400;

/** The words that speak for and against a class. It is only a help, so a failure shows nothing. */
export function useExplanation(image_id: string, text: string, class_id: string | undefined): Mark[] {
  const key = `${image_id} ${class_id}`;
  const [found, setFound] = useState<{ key: string; marks: Mark[] }>();
  useEffect(() => {
    if (!class_id) return;
    const leaving = new AbortController();
    const request = { params: { path: { image_id }, query: { class_id } }, signal: leaving.signal };
    const ask = () =>
      void unwrap(api.GET("/api/v1/images/{image_id}/explanation", request)).then(
        ({ pieces }) => setFound({ key, marks: marksOfPieces(text, pieces) }),
        () => undefined,
      );
    const cancel = oncePainted(ask, DWELL_MS);
    return () => {
      cancel();
      leaving.abort();
    };
  }, [key, image_id, class_id, text]);
  return found?.key === key ? found.marks : [];
}
