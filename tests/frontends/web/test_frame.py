"""The page's frame, in a real browser."""


def test_the_token_leaves_the_address_and_survives_a_reload_and_a_spent_address(page, server):
    invitation = server.invite()
    page.goto(invitation)
    page.wait_for_url("**/#/inbox")
    with page.expect_event("load"):
        page.evaluate("address => (location.href = address)", invitation)
    page.locator(".where", has_text="project").wait_for()
    assert server.token not in page.url


def test_a_link_ends_at_its_place_whether_the_token_comes_with_it_or_later(repo, page, serve):
    repo.start("nodes: [{id: a, instruction: x}]")
    link = "#/runs?slug=s&step=a"

    def is_there(tab):
        tab.locator('.view-runs .node[data-id="a"]').wait_for()
        return tab.url.endswith(f"/{link}")

    def without_the_token(server):
        page.goto(server.address.partition("#")[0] + link)
        assert "has printed" in page.locator(".empty").inner_text()
        return server.address

    page.goto(serve().address + link[1:])
    assert is_there(page)

    page.goto(without_the_token(serve()))
    assert is_there(page)

    other = page.context.new_page()
    other.goto(without_the_token(serve()))
    assert is_there(other) and is_there(page)


def test_from_a_file_it_opens_on_build_and_the_board_says_that_it_needs_the_server(page, file_url):
    page.goto(file_url)
    page.wait_for_url("**#/build*")
    page.goto(file_url + "#/runs")
    assert "maestro ui" in page.locator(".view-runs").inner_text()
