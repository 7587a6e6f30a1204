import { Navigate, Outlet } from "react-router";
import { useProject } from "../projects/queries";

/** Admins pass too. */
export function ReviewerOnly() {
  return useProject().your_role === "annotator" ? <Navigate to="label" replace /> : <Outlet />;
}
