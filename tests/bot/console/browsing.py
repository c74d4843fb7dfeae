"""A browser without scripts, which fills forms in and follows links as a person does."""

import re

import httpx
from bs4 import BeautifulSoup

HOSTILE = "=1+1 <script>alert(1)</script> <img src=x> [a](javascript:b)"


class Page:
    def __init__(self, browser, response):
        self.browser, self.response, self.status = browser, response, response.status_code
        self.soup = BeautifulSoup(response.text, "html.parser")
        self.text = self.part("main") if self.soup.main else " ".join(self.soup.get_text().split())

    def part(self, selector):
        return " ".join(" ".join(each.get_text() for each in self.soup.select(selector)).split())

    def field(self, name):
        element = self.soup.select_one(f'[name="{name}"]')
        return element.get_text().removeprefix("\n") if element.name == "textarea" else element.get("value", "")

    async def follow(self, label):
        link = next(each for each in self.soup.find_all("a") if label in each.get_text())
        return await self.browser.open(link["href"])

    async def press(self, label, **typed):
        """Presses the last button of that label."""
        button = [each for each in self.soup.find_all("button") if each.get_text() == label][-1]
        form = self.soup.find(id=button["form"]) if button.get("form") else button.find_parent("form")
        fields = form.select("input, textarea, select") + self.soup.select(f'[form="{form.get("id")}"]:not(button)')
        values = {}
        for field in fields:
            if field.name == "select":
                option = field.select_one("[selected]") or field.option
                values[field["name"]] = option.get("value", option.get_text())
            elif field.get("type") != "checkbox":
                values[field["name"]] = field.get("value", field.get_text().removeprefix("\n"))
        values |= typed | ({button["name"]: button.get("value", "")} if button.get("name") else {})
        return Page(self.browser, await self.browser.post(form["action"], data=values))


class Browser(httpx.AsyncClient):
    async def open(self, path, **query):
        return Page(self, await self.get(path, params=query or None))

    async def log_in(self, chat, name="admin"):
        self.link = re.search(r"http\S+", await chat.command(name, "console"))[0]
        return await (await self.open(self.link)).press("Log in")

    async def add_answer(self, question, answer):
        return await (await self.open("/knowledge/answers")).press("Save", question=question, answer=answer)


def browser_for(port):
    return Browser(base_url=f"http://127.0.0.1:{port}", follow_redirects=True, trust_env=False, timeout=30)
