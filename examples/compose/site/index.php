<?php

declare(strict_types=1);

require getenv('BIDA_CLIENT') . '/autoload.php';

$outcome = '';
if ($_SERVER['REQUEST_METHOD'] === 'POST') {
    try {
        $message = (new Bida\Client())->messages->send((string) ($_POST['phone'] ?? ''), text: 'Hello', wait: 5);
        $outcome = "The text is {$message['state']}.";
    } catch (Bida\Error\BidaError $error) {
        $outcome = $error->getMessage();
    }
}
?>
<!doctype html>
<title>A shop</title>
<form method="post">
    <label>Phone <input name="phone" value="13800138000"></label>
    <button>Send a text</button>
</form>
<p><?= htmlspecialchars($outcome) ?></p>
