from passlens_server.web import page


def test_without_a_built_page_the_reply_says_what_is_missing(monkeypatch, tmp_path):
    monkeypatch.setattr(page, "STATIC", tmp_path)
    for response in (page.page(), page.docs()):
        assert response.status_code == 503
        assert b"Node.js" in response.body


def test_the_page_gets_a_fresh_nonce_that_its_policy_names(monkeypatch, tmp_path):
    monkeypatch.setattr(page, "STATIC", tmp_path)
    (tmp_path / "index.html").write_text("__CSP_NONCE__")
    first, second = page.page(), page.page()
    assert f"'nonce-{first.body.decode()}'" in first.headers["content-security-policy"]
    assert first.body != second.body
