import { createBrowserRouter } from "react-router";
import { FramedPage } from "../auth/FramedPage";
import { JoinPage } from "../auth/JoinPage";
import { ConnectPage } from "../connect/ConnectPage";
import { FinishPage } from "../finish/FinishPage";
import { GalleryPage } from "../gallery/GalleryPage";
import { GridPage } from "../grid/GridPage";
import { LabelingPage, RefiningPage } from "../labeling/LabelingPage";
import { NOUNS } from "../media/nouns";
import { ModelsPage } from "../models/ModelsPage";
import { OverviewPage } from "../overview/OverviewPage";
import { PeoplePage } from "../people/PeoplePage";
import { TeamPage } from "../people/TeamPage";
import { NewProjectPage } from "../projects/NewProjectPage";
import { ProjectFrame } from "../projects/ProjectFrame";
import { ProjectsPage } from "../projects/ProjectsPage";
import { DisputesPage } from "../review/DisputesPage";
import { NotesPage } from "../review/NotesPage";
import { ReviewPage } from "../review/ReviewPage";
import { SettingsPage } from "../settings/SettingsPage";
import { TokensPage } from "../tokens/TokensPage";
import { PoolPage } from "../upload/PoolPage";
import { AdminOnly } from "./AdminOnly";
import { Crashed, NotFound } from "./deadEnds";
import { ReviewerOnly } from "./ReviewerOnly";
import { Shell } from "./Shell";

export const router = createBrowserRouter([
  { path: "/join", element: <JoinPage />, errorElement: <Crashed /> },
  { path: "/framed/:ticketId", element: <FramedPage />, errorElement: <Crashed /> },
  {
    element: <Shell />,
    errorElement: <Crashed />,
    children: [
      { index: true, element: <ProjectsPage /> },
      {
        element: <AdminOnly otherwise="/" />,
        children: [
          { path: "projects/new", element: <NewProjectPage /> },
          { path: "team", element: <TeamPage /> },
          { path: "tokens", element: <TokensPage /> },
        ],
      },
      {
        path: "projects/:projectId",
        element: <ProjectFrame />,
        children: [
          { path: "label", element: <LabelingPage /> },
          { path: "label/refine", element: <RefiningPage /> },
          { path: "grid", element: <GridPage /> },
          {
            element: <ReviewerOnly />,
            children: [
              { path: "disputes", element: <DisputesPage /> },
              { path: "notes", element: <NotesPage /> },
              { path: "people", element: <PeoplePage /> },
            ],
          },
          {
            element: <AdminOnly otherwise="label" />,
            children: [
              { index: true, element: <OverviewPage /> },
              { path: "review", element: <ReviewPage /> },
              { path: "explore", element: <GalleryPage /> },
              { path: "finish", element: <FinishPage /> },
              ...Object.values(NOUNS).map(({ many }) => ({ path: many, element: <PoolPage /> })),
              { path: "models", element: <ModelsPage /> },
              { path: "connect", element: <ConnectPage /> },
              { path: "settings", element: <SettingsPage /> },
            ],
          },
        ],
      },
      { path: "*", element: <NotFound /> },
    ],
  },
]);
