"""Reading the console's pages without a browser."""

import html
import re

BROWSER = {"Accept": "text/html"}
NAMES = ["<script>alert(1)</script>", "a/b?c#d", "Żółć", "李", "..", ".", "a&b=c+d %20\"'", " x ", "W" * 200]


def words(response, status=200):
    """The text of a page's main part, with single spaces."""
    assert response.status_code == status, response.text
    assert response.headers["content-type"].startswith("text/html")
    main = re.sub(r"</?(bdi|abbr|a)\b[^>]*>", "", response.text.partition("<main")[2].partition(">")[2])
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", main.partition("</main>")[0])).split())


def hidden_fields(response):
    fields = re.findall(r'<input type="hidden" name="([^"]*)" value="([^"]*)">', response.text)
    return {name: html.unescape(value) for name, value in fields}


def follow(client, response, text):
    """Opens the page's first link whose text begins so."""
    address = html.unescape(re.search(f'href="([^"]*)"[^>]*>{text}', response.text)[1])
    return client.get(address, headers=BROWSER, follow_redirects=True)


def signed_in(server, key):
    client = server.client()
    response = client.post("/sign-in", data=hidden_fields(client.get("/sign-in")) | {"key": key})
    assert response.status_code == 303
    return client


def preview(admin, **fields):
    return admin.post("/desk/preview", data=hidden_fields(admin.get("/desk/new")) | fields, follow_redirects=True)


def confirm(admin, previewed):
    return admin.post("/desk/confirm", data=hidden_fields(previewed), follow_redirects=True)
