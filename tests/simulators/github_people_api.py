"""GitHub's endpoints for what people may do, and for reviews and labels."""

from tests.simulators import github_json as render
from tests.simulators.server import Response, route


class GitHubPeopleApi:
    @route("GET", "~/collaborators/([^/]+)/permission")
    def get_permission(self, request, login):
        return {"permission": "none" if login.endswith("[bot]") else self.role_of(login)}

    @route("GET", r"~/pulls/(\d+)/reviews")
    def list_reviews(self, request, number):
        def show(review):
            return {"id": review.id, "body": review.body, "user": render.user(review.author)}

        return self.page(request, self.one(self.pulls, number, "number").reviews, show)

    @route("POST", r"~/issues/(\d+)/labels")
    def add_labels(self, request, number):
        pull = self.one(self.pulls, number, "number")
        pull.labels += [name for name in request.json["labels"] if name not in pull.labels]
        return Response(200, [{"name": name} for name in pull.labels])

    @route("DELETE", r"~/issues/(\d+)/labels/([^/]+)")
    def remove_label(self, request, number, label):
        pull = self.one(self.pulls, number, "number")
        self.existing(label in pull.labels)
        pull.labels.remove(label)
        return Response(200, [{"name": name} for name in pull.labels])
