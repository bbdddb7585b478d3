"""MLflow's server as `pcalab ui` starts it: its page has two habits that no link can change.

It opens every experiment on its pages for language models, until the browser has stored another
choice. And it copies a view's filter into the address, and then passes over the view on a reload.
"""

from pathlib import Path
from typing import Any

SCRIPT = """<script>
if (/[?&]viewStateShareKey=pcalab/.test(location.hash)) {
  const [page, query] = location.hash.split("?");
  const kept = query.split("&").filter(x => /^(viewState|compareRunsMode|work)/.test(x));
  history.replaceState(null, "", `${page}?${kept.join("&")}`);
}
localStorage["mlflow.workflowType_v1"] ??= '"machine_learning"';
</script>"""


def create() -> Any:
    """The entry point `pcalab` of the group `mlflow.app`."""
    import mlflow.server
    from mlflow.server.fastapi_app import app
    from starlette.responses import HTMLResponse
    from starlette.routing import Route

    page = Path(str(mlflow.server.app.static_folder), "index.html").read_text("utf-8")
    app.router.routes.insert(
        0, Route("/", HTMLResponse(page.replace("</head>", SCRIPT + "</head>")))
    )
    return app
